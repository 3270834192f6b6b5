//go:build slow

package overcloud_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/baremetal/v1/nodes"

	"github.com/ingot/ingot/internal/host/qemu"
	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/guest"
	"github.com/ingot/ingot/internal/testkit/openstack"
	"github.com/ingot/ingot/internal/testkit/site"
)

// metal is a machine with a blank disk of 8 GiB, which Ironic deploys.
type metal struct {
	openstack.Node
	id, dir string
	off     func()
}

// switchOn hands the machine to Ironic, and boots it from the network.
func switchOn(t *testing.T, ironic *openstack.Ironic, number int, node openstack.Node) *metal {
	node.Ramdisk, node.MAC, node.AgentAddress = "deploy", fmt.Sprint("52:54:00:00:10:0", number), fmt.Sprint("127.0.0.", 10+number)
	m := &metal{Node: node, id: ironic.Deploy(t, node), dir: t.TempDir()}
	fixture.Check(t, errors.Join(os.WriteFile(m.dir+"/blank", nil, 0o600), os.Truncate(m.dir+"/blank", 8<<30)))
	args, err := qemu.Machine{
		Arch: "amd64", Firmware: qemu.Firmware(m.BootMode), Accel: qemu.TCG, CPU: guest.QuickCPU, MemoryMiB: 5120, Image: m.dir + "/blank", Format: "raw",
	}.Prepare(m.dir)
	fixture.Check(t, err)
	network := cloudNetwork(openstack.IronicPort, openstack.FilesPort) + ",bootfile=" + ironic.BootScript + ",hostfwd=tcp:" + m.AgentAddress + ":9999-:9999"
	args = append(args, "-no-reboot", "-serial", "file:"+m.dir+"/console", "-netdev", network)
	if m.BootMode == "uefi" {
		// A site's DHCP server would chain to iPXE, which QEMU's own cannot.
		args = append(args, "-device", "virtio-net-pci,netdev=net,romfile=,mac="+m.MAC, "-kernel", "/usr/lib/ipxe/ipxe.efi")
		args[slices.IndexFunc(args, func(arg string) bool { return strings.Contains(arg, "bootindex=0") })] = "virtio-blk-pci,drive=root"
	} else {
		args = append(args, "-device", "virtio-net-pci,netdev=net,bootindex=1,mac="+m.MAC)
	}
	emulator := exec.Command(args[0], args[1:]...)
	emulator.Stderr = os.Stderr
	fixture.Check(t, emulator.Start())
	m.off = sync.OnceFunc(func() {
		_ = emulator.Process.Signal(os.Interrupt)
		_ = emulator.Wait()
	})
	t.Cleanup(func() {
		if m.off(); t.Failed() {
			screen, _ := os.ReadFile(m.dir + "/console")
			t.Logf("the end of the ramdisk's console on %s:\n%s", m.Name, screen[max(0, len(screen)-4000):])
		}
	})
	return m
}

// deployed waits for Ironic, and returns the machine as it boots from its own disk.
func (m *metal) deployed(t *testing.T, ironic *openstack.Ironic) guest.Machine {
	ironic.Await(t, m.id, nodes.Active)
	m.off()
	t.Log(m.Name, "is active")
	// Ironic goes on after some failures, such as that of a clean power-off.
	screen, err := os.ReadFile(m.dir + "/console")
	fixture.Check(t, err)
	if failed := regexp.MustCompile(`Command failed: .*`).Find(screen); failed != nil {
		t.Errorf("the agent on %s said: %s", m.Name, failed)
	}
	machine := guest.Machine{
		Image: m.dir + "/overlay.qcow2", Firmware: guest.Firmware(m.BootMode), Timeout: 90 * time.Minute,
		Network: []string{"-netdev", cloudNetwork(keystonePort, heatPort), "-device", "virtio-net-pci,netdev=net,romfile=,mac=" + m.MAC},
	}
	if m.BootMode == "uefi" {
		machine.Variables = m.dir + "/variables.fd"
	}
	return machine
}

// bootAll runs a script on the machines, and returns a function that waits for their reports.
func bootAll(t *testing.T, script string, machines ...guest.Machine) func() []string {
	reports := make([]string, len(machines))
	var guests sync.WaitGroup
	for i, machine := range machines {
		guests.Go(func() {
			var err error
			if reports[i], err = machine.Try(t, script); err != nil {
				t.Error(err)
			}
			t.Log(reports[i])
		})
	}
	t.Cleanup(guests.Wait)
	return func() []string {
		guests.Wait()
		return reports
	}
}

// buildRamdisk returns the folder that the images are to be built in.
func buildRamdisk(s *site.Site) string {
	s.Write("images", nil)
	s.Run("DIB_RELEASE=trixie", "disk-image-create", "-o", "images/deploy", "debian-minimal", "ironic-deploy-ramdisk")
	return "images"
}

func TestIronicAndHeatDeployTheExample(t *testing.T) {
	withImage(t, func(s *site.Site) string {
		// Under emulation, systemd's animation of running jobs slows those jobs.
		s.Write("test", site.Files{"more.yaml": `[{imagename: overcloud-full, elements: [test-node], uncompressed: true,
  environment: {DIB_DHCP_TIMEOUT: "15", DIB_BOOTLOADER_DEFAULT_CMDLINE: systemd.show_status=error}}]`})
		s.Run("cp", filepath.Join(site.Checkout(), "examples/overcloud-full.yaml"), ".")
		images := buildRamdisk(s)
		s.Run("-C", images, "diskimage-builder", "../overcloud-full.yaml", "../test/more.yaml")
		return images
	}, func(images string) {
		stack := startCloud(t).CreateStack(t, "cloud", example(t, nil))
		servers := awaitServers(t, stack, 2)
		ironic := openstack.StartIronic(t, cloudAddress, images)
		var metals []*metal
		for i, name := range []string{"cloud-controller-0", "cloud-compute-0"} {
			node := openstack.Node{Name: name, BootMode: []string{"bios", "uefi"}[i], Image: servers[name].Image, ConfigDrive: servers[name].ConfigDrive}
			metals = append(metals, switchOn(t, ironic, i, node))
		}
		var machines []guest.Machine
		for i, m := range metals {
			machines = append(machines, m.deployed(t, ironic))
			addCables(&machines[i], i, 1-i)
		}
		wait := bootAll(t, testdata(t, "common.bash")+testdata(t, "metal.bash")+testdata(t, "example.bash"), machines...)

		rc := stack.Await(t, "CREATE_COMPLETE").Output("rc")
		t.Log("the stack is complete")
		stack.Update(t, example(t, map[string]string{"CommonData": `{"motd": "updated"}`}))
		if again := stack.Await(t, "UPDATE_COMPLETE").Output("rc"); again != rc {
			t.Errorf("the rc file changed from\n%s\nto\n%s", rc, again)
		}
		reports := wait()
		site.Contains(t, reports[0], "cloud-controller-0 booted by bios", "controller at 172.16.2.10: updated")
		site.Contains(t, reports[1], "cloud-compute-0 booted by uefi", "compute at 172.16.2.50: updated")
		for _, report := range reports {
			site.Contains(t, report, grewAroundTheDrive...)
			site.Contains(t, report, "bytes from 172.16.2.10", "bytes from 172.16.2.50")
			site.Contains(t, fmt.Sprint(rc), "OS_PASSWORD="+regexp.MustCompile(`admin password: (\w+)\n|$`).FindStringSubmatch(report)[1]+"\n")
		}
		// Sorted by time, the two nodes' steps must alternate.
		steps := regexp.MustCompile(`\d{10} step \d`).FindAllString(reports[0]+reports[1], -1)
		var order string
		for _, step := range slices.Sorted(slices.Values(steps)) {
			order += step[len(step)-1:]
		}
		if order != "112233112233" {
			t.Errorf("the steps ran in the order %s", order)
		}
	})
}

var grewAroundTheDrive = []string{"datasource: DataSourceConfigDrive", "config drive: intact", "root: over 6 GiB"}

// smallLVM is block-device-efi-lvm at a size that an emulated machine can write.
const smallLVM = `
- local_loop: {name: image0}
- partitioning:
    base: image0
    label: gpt
    partitions:
      - {name: ESP, type: EF00, size: 64MiB, mkfs: {type: vfat, mount: {mount_point: /boot/efi, fstab: {fsck-passno: 2}}}}
      - {name: BSP, type: EF02, size: 8MiB}
      - {name: root, size: 100%}
- lvm: {name: lvm, base: [root], pvs: [{name: pv, base: root}], vgs: [{name: vg, base: [pv]}], lvs: [{name: lv_root, base: vg, extents: 100%VG}]}
- mkfs: {name: fs_root, base: lv_root, type: ext4, mount: {mount_point: /, fstab: {fsck-passno: 1}}}
`

func TestIronicDeploysPartitionAndLVMImages(t *testing.T) {
	withImage(t, func(s *site.Site) string {
		images := buildRamdisk(s)
		s.Set("DIB_RELEASE", "bookworm")
		s.Build("-u", "--checksum", "-o", "images/partition", "debian", "baremetal", "grub2", "test-node")
		s.Run("DIB_BLOCK_DEVICE_CONFIG="+smallLVM, "DIB_GROWVOLS_TRIGGER=systemd",
			"disk-image-create", "-u", "--checksum", "-o", "images/lvm", "debian", "vm", "block-device-efi", "growvols", "test-node")
		return images
	}, func(images string) {
		addCloudAddress(t)
		ironic := openstack.StartIronic(t, cloudAddress, images)
		for i, node := range []openstack.Node{
			{Name: "partition-uefi", Image: "partition", BootMode: "uefi", RootGiB: 7},
			{Name: "lvm-bios", Image: "lvm", BootMode: "bios"},
			{Name: "partition-bios", Image: "partition", BootMode: "bios", RootGiB: 7},
		} {
			t.Run(node.Name, func(t *testing.T) {
				node.ConfigDrive = nodes.ConfigDrive{MetaData: map[string]any{"hostname": node.Name}}
				report := switchOn(t, ironic, i, node).deployed(t, ironic).Run(t, testdata(t, "metal.bash"))
				site.Contains(t, report, append(grewAroundTheDrive, node.Name+" booted by "+node.BootMode)...)
			})
		}
	})
}
