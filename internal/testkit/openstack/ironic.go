package openstack

import (
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/baremetal/noauth"
	"github.com/gophercloud/gophercloud/v2/openstack/baremetal/v1/nodes"
	"github.com/gophercloud/gophercloud/v2/openstack/baremetal/v1/ports"
)

// The ports that a node must reach while Ironic deploys it.
const (
	IronicPort = 6385
	FilesPort  = 8088
)

//go:embed ironic.conf
var ironicConf string

// Ironic is a real, standalone Ironic. It has no BMC to talk to, so the test
// switches each machine on, and off again.
type Ironic struct {
	// BootScript is the URL that a machine's iPXE must load.
	BootScript string
	// Images is the URL of the folder given to StartIronic.
	Images string
	client *gophercloud.ServiceClient
}

// StartIronic runs Ironic on an address of lo until the test ends, and serves a folder of images.
func StartIronic(t testing.TB, address, images string) *Ironic {
	t.Helper()
	if !isolated {
		t.Fatal("call openstack.Isolate in TestMain before openstack.StartIronic")
	}
	dir, err := os.MkdirTemp("", "ironic-")
	check(t, err)
	conf := strings.NewReplacer("@DIR@", dir, "@ADDRESS@", address).Replace(ironicConf)
	check(t, errors.Join(os.WriteFile(dir+"/ironic.conf", []byte(conf), 0o600), os.Mkdir(dir+"/http", 0o755), os.Symlink(images, dir+"/http/built")))
	listener, err := net.Listen("tcp", fmt.Sprint(address, ":", FilesPort))
	check(t, err)
	files := &http.Server{Handler: http.FileServer(http.Dir(dir + "/http"))}
	go func() { _ = files.Serve(listener) }()

	// The python3-ironic package has no launchers.
	command := func(module string, args ...string) *exec.Cmd {
		return exec.Command("/usr/bin/python3", append([]string{"-c", "from ironic.cmd." + module + " import main; main()", "--config-file", dir + "/ironic.conf"}, args...)...)
	}
	if output, err := command("dbsync", "create_schema").CombinedOutput(); err != nil {
		t.Fatalf("this test needs the packages in scripts/packages/slow-ironic.txt: %v\n%s", err, output)
	}
	service := command("singleprocess")
	service.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(t, service.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-service.Process.Pid, syscall.SIGKILL)
		_, _ = service.Wait(), files.Close()
		if t.Failed() {
			t.Log("Ironic's log is kept in", filepath.Join(dir, "ironic.log"))
		} else {
			_ = os.RemoveAll(dir)
		}
	})

	base := fmt.Sprint("http://", listener.Addr())
	i := &Ironic{BootScript: base + "/boot.ipxe", Images: base + "/built"}
	i.client, err = noauth.NewBareMetalNoAuth(noauth.EndpointOpts{IronicEndpoint: fmt.Sprintf("http://%s:%d/v1", address, IronicPort)})
	check(t, err)
	i.client.Microversion = "1.80"
	poll(t, "Ironic", func() bool {
		_, err := nodes.List(i.client, nil).AllPages(t.Context())
		return err == nil
	})
	return i
}

// Node describes a machine and what it is to get. Its files are in the folder of images.
type Node struct {
	Name, MAC string
	// BootMode is bios or uefi.
	BootMode string
	// AgentAddress is where the machine's port 9999 is reached.
	AgentAddress string
	// Ramdisk and Image are output names, as given to -o.
	Ramdisk, Image string
	// RootGiB is set for a partition image, and is the size of its partition.
	RootGiB int
	// ConfigDrive has the keys meta_data and user_data.
	ConfigDrive any
}

// Deploy enrols a node, and returns its id once Ironic waits for the machine to boot from the network.
func (i *Ironic) Deploy(t testing.TB, n Node) string {
	t.Helper()
	image := i.Images + "/" + n.Image
	instance := map[string]any{
		"image_source": image + ".qcow2", "image_os_hash_algo": "sha256", "image_os_hash_value": image + ".qcow2.sha256", "image_type": "whole-disk",
	}
	if n.RootGiB > 0 {
		instance["image_type"], instance["root_gb"], instance["kernel"], instance["ramdisk"] = "partition", n.RootGiB, image+".vmlinuz", image+".initrd"
	}
	node, err := nodes.Create(t.Context(), i.client, nodes.CreateOpts{
		Name: n.Name, Driver: "manual-management",
		Properties: map[string]any{"capabilities": "boot_mode:" + n.BootMode, "cpu_arch": "x86_64", "root_device": map[string]string{"name": "/dev/vda"}},
		DriverInfo: map[string]any{
			"deploy_kernel": i.Images + "/" + n.Ramdisk + ".kernel", "deploy_ramdisk": i.Images + "/" + n.Ramdisk + ".initramfs",
			"kernel_append_params": "console=ttyS0 ipa-advertise-host=" + n.AgentAddress,
		},
	}).Extract()
	check(t, err)
	check(t, ports.Create(t.Context(), i.client, ports.CreateOpts{NodeUUID: node.UUID, Address: n.MAC}).Err)
	ask := func(request nodes.ProvisionStateOpts, state nodes.ProvisionState) {
		t.Helper()
		check(t, nodes.ChangeProvisionState(t.Context(), i.client, node.UUID, request).Err)
		i.Await(t, node.UUID, state)
	}
	ask(nodes.ProvisionStateOpts{Target: nodes.TargetManage}, nodes.Manageable)
	ask(nodes.ProvisionStateOpts{Target: nodes.TargetProvide}, nodes.Available)
	check(t, nodes.Update(t.Context(), i.client, node.UUID, nodes.UpdateOpts{nodes.UpdateOperation{Op: nodes.AddOp, Path: "/instance_info", Value: instance}}).Err)
	ask(nodes.ProvisionStateOpts{Target: nodes.TargetActive, ConfigDrive: n.ConfigDrive}, nodes.DeployWait)
	return node.UUID
}

// Await waits for a node to rest in a state, and ends the test if Ironic reports an error.
func (i *Ironic) Await(t testing.TB, id string, state nodes.ProvisionState) {
	t.Helper()
	poll(t, fmt.Sprint("node ", id, " to be ", state), func() bool {
		node, err := nodes.Get(t.Context(), i.client, id).Extract()
		check(t, err)
		if node.LastError != "" {
			t.Fatalf("node %s is %s: %s", node.Name, node.ProvisionState, node.LastError)
		}
		return node.ProvisionState == string(state) && node.Reservation == ""
	})
}
