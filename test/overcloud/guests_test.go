//go:build slow

package overcloud_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/guest"
	"github.com/ingot/ingot/internal/testkit/openstack"
	"github.com/ingot/ingot/internal/testkit/site"
)

// The guests' network, and the cloud's address both there and on loopback.
const (
	guestNetwork = "192.0.2.0/24"
	cloudAddress = "192.0.2.10"
)

// withImage runs a test in two halves. Building needs the package mirror; the
// rest runs in a copy of the test that has no network but its own loopback.
// With imageVariable set by hand, only the second half runs.
func withImage(t *testing.T, build func(*site.Site) (image string), boot func(image string)) {
	if image := os.Getenv(imageVariable); image != "" {
		boot(image)
		return
	}
	s := site.New(t)
	s.ShareCache()
	s.Set("DIB_GRUB_TIMEOUT", "0")
	s.Element("test-node", site.Files{
		"element-deps": "guest-probe\n",
		// By default, all three would look for an EC2 metadata service.
		"post-install.d/90-no-ec2": site.Hook(`
			echo 'collectors = heat_local' >>/etc/os-collect-config.conf
			mkdir -p /etc/cloud/cloud.cfg.d /etc/facter /etc/puppetlabs/facter
			echo 'datasource_list: [ NoCloud, ConfigDrive, None ]' >/etc/cloud/cloud.cfg.d/99-test.cfg
			echo 'facts: {blocklist: ["EC2"]}' | tee /etc/facter/facter.conf >/etc/puppetlabs/facter/facter.conf`),
	})
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	isolated := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=0", "-test.run", "^"+t.Name()+"$/"+subtests)
	isolated.Env = append(os.Environ(), imageVariable+"="+s.Path(build(s)))
	isolated.Stdout, isolated.Stderr = os.Stdout, os.Stderr
	fixture.Check(t, isolated.Run())
}

func addCloudAddress(t *testing.T) {
	fixture.Check(t, exec.Command("ip", "address", "replace", cloudAddress+"/32", "dev", "lo").Run())
}

// cloudNetwork is a QEMU network on which a guest reaches only these ports of the cloud.
func cloudNetwork(ports ...int) string {
	network := "user,id=net,restrict=on,ipv6=off,net=" + guestNetwork
	for _, port := range ports {
		network += fmt.Sprintf(",guestfwd=tcp:%s:%d-cmd:socat - TCP:%[1]s:%[2]d", cloudAddress, port)
	}
	return network
}

func startCloud(t *testing.T) *openstack.Cloud {
	addCloudAddress(t)
	t.Setenv("INGOT_OPENSTACK_ADDRESS", cloudAddress)
	return openstack.Start(t)
}

func testdata(t *testing.T, name string) string {
	content, err := os.ReadFile("testdata/" + name)
	fixture.Check(t, err)
	return string(content)
}

// serverOf returns a guest that boots as a server of the stack, with the user
// data that Heat's own code makes. It can reach only these ports of the cloud.
func serverOf(t *testing.T, stack *openstack.Stack, name, image string, ports ...int) guest.Machine {
	heat := exec.Command("/usr/bin/python3", "testdata/user-data.py")
	heat.Stdin, heat.Stderr = bytes.NewReader(stack.ServerMetadata(t, name)), os.Stderr
	userData, err := heat.Output()
	fixture.Check(t, err)

	return guest.Machine{
		Image: image, Firmware: guest.BIOS,
		Seed:    map[string]string{"meta-data": fmt.Sprintf("instance-id: %s\nlocal-hostname: %[1]s\n", name), "user-data": string(userData)},
		Network: []string{"-netdev", cloudNetwork(ports...), "-device", "virtio-net-pci,netdev=net,romfile="},
	}
}
