package netconfig

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/agent/internal/netconfig/hardware"
	"github.com/ingot/ingot/agent/internal/netconfig/provider"
)

func link(t *testing.T, target, path string) {
	t.Helper()
	_ = os.RemoveAll(path)
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
}

func (h host) pci(address string) string {
	return filepath.Join(h.sysfs, "../../bus/pci/devices", address)
}

// addPCI makes the first four cards PCI cards, and gives two of them four virtual functions.
func (h host) addPCI() host {
	device := func(name, address string) string {
		dir := h.pci(address)
		writeFile(h.t, dir+"/vendor", "0x8086\n")
		writeFile(h.t, dir+"/net/"+name+"/address", "")
		writeFile(h.t, dir+"/../../drivers/own/unbind", "")
		link(h.t, "../../drivers/own", dir+"/driver")
		link(h.t, dir, filepath.Join(h.sysfs, name, "device"))
		return dir
	}
	for card := range 4 {
		pf := device(fmt.Sprint("eth", card), fmt.Sprintf("0000:0%d:00.0", card))
		writeFile(h.t, pf+"/sriov_totalvfs", "8\n")
		for id := 0; card < 2 && id < 4; id++ {
			name := fmt.Sprintf("eth%dv%d", card, id)
			writeFile(h.t, filepath.Join(h.sysfs, name, "address"), fmt.Sprintf("52:54:00:00:1%d:0%d\n", card, id))
			vf := device(name, fmt.Sprintf("0000:0%d:01.%d", card, id))
			link(h.t, vf, fmt.Sprint(pf, "/virtfn", id))
			link(h.t, pf, vf+"/physfn")
		}
	}
	return h
}

// previewed splits what --noop prints. Items of the two YAML lists are sorted, and
// lose what is zero, which is the same as absent.
func previewed(t *testing.T, text string) map[string]string {
	files := map[string]string{}
	for _, file := range strings.Split(text, "File: ")[1:] {
		path, content, _ := strings.Cut(strings.TrimSuffix(file, "\n----\n"), "\n\n")
		if files[path] = content; !strings.HasSuffix(path, ".yaml") {
			continue
		}
		var items []map[string]any
		if err := yaml.Unmarshal([]byte(content), &items); err != nil {
			t.Fatal(err)
		}
		var lines []string
		for _, item := range items {
			maps.DeleteFunc(item, func(_ string, value any) bool { return value == 0 })
			// The Python tool lists a virtual function in both files.
			if path != provider.DPDKFile || !strings.Contains(fmt.Sprint(item["name"]), "v") {
				lines = append(lines, fmt.Sprintln(item))
			}
		}
		files[path] = strings.Join(slices.Sorted(slices.Values(lines)), "")
	}
	return files
}

func TestCardsMatchThePythonToolsFiles(t *testing.T) {
	got := previewed(t, newHost(t).addPCI().run(ExitChanged, readFile(t, "testdata/cards.yaml"), "-p", "ifcfg", "--noop"))
	want := previewed(t, readFile(t, "testdata/cards.python"))
	if len(got) != len(want) {
		t.Errorf("got the files %v", slices.Sorted(maps.Keys(got)))
	}
	for path := range want {
		if got[path] != want[path] {
			t.Errorf("%s is\n%s\nand the Python tool's is\n%s", path, got[path], want[path])
		}
	}
}

func TestCardsWithOtherProviders(t *testing.T) {
	config := readFile(t, "testdata/cards.yaml")
	h := newHost(t).addPCI()
	h.run(ExitChanged, config, "-p", "nm")
	wantAll(t, h.asNetworkManagerReads(), "datapath-type=netdev\n", "devargs=0000:02:00.0\nn-rxq=2\n", "devargs=0000:01:01.3\nn-rxq-desc=1024\nn-txq-desc=2048\n",
		"tag=30\n", "primary=eth0v1\n", "p-key=32868\nparent=ib0\n", "mtu=2044\ntransport-mode=datagram\n")

	h.run(ExitChanged, config, "-p", "eni")
	query := func(name string) string {
		return judge(t, "ifupdown", "", "ifquery", "--interfaces", h.path("etc/network/interfaces"), "--state-dir", t.TempDir(), name)
	}
	wantAll(t, query("br-link"), "datapath_type=netdev", "ovs_ports: dpdkbond0 vlan40")
	wantAll(t, query("dpdkbond0"), "ovs_bonds: dpdk0 dpdk1", "set Interface dpdk1 type=dpdk -- set Interface dpdk1 options:dpdk-devargs=0000:03:00.0", "mtu_request=9000")
	wantAll(t, query("ib0.8064"), "address: 203.0.113.1")
}

func TestCardThatDPDKHasTakenKeepsItsNumber(t *testing.T) {
	const config = "network_config: [{type: interface, name: nic4}, {type: ovs_user_bridge, name: b, members: [{type: ovs_dpdk_port, name: p, members: [{type: interface, name: nic3}]}]}]"
	h := newHost(t).addPCI()
	h.run(ExitChanged, "network_config: [{type: interface, name: nic3, use_dhcp: true}]", "-p", "ifcfg")
	h.run(ExitChanged, config, "-p", "ifcfg")
	if _, kept := h.files()["/etc/sysconfig/network-scripts/ifcfg-eth2"]; kept {
		t.Error("the card's own file stays")
	}
	if err := os.RemoveAll(h.sysfs + "/eth2"); err != nil {
		t.Fatal(err)
	}
	h.run(0, config, "-p", "ifcfg")
	h.run(ExitChanged, "network_config: [{type: interface, name: nic3}]", "-p", "ifcfg")
	if got := readFile(t, h.path(provider.DPDKFile)); got != "[]\n" {
		t.Errorf("DPDK keeps %s", got)
	}

	h.run(exitNetworkFailed, strings.Replace(config, "nic3", "absent", 1), "-p", "ifcfg")
	h.run(exitNetworkFailed, "network_config: [{type: sriov_pf, name: eth0, numvfs: 9}]", "-p", "ifcfg")
	writeFile(t, h.pci("0000:00:00.0/sriov_numvfs"), "4\n")
	h.run(exitNetworkFailed, "network_config: [{type: sriov_pf, name: eth0, numvfs: 2}]", "-p", "ifcfg")
}

// The kernel is an imitation: plain files for sysfs, and a list of the commands.
func TestCardsAreSetUpAndHandedBack(t *testing.T) {
	h := newHost(t).addPCI()
	h.run(ExitChanged, readFile(t, "testdata/cards.yaml"), "-p", "ifcfg")
	files, err := provider.ReadShared(h.root)
	var commands string
	kernel := hardware.Kernel{Net: h.sysfs, Run: func(_ context.Context, argv ...string) error {
		commands += strings.Join(argv, " ") + "\n"
		return nil
	}}
	if err != nil || kernel.Change(t.Context(), nil, files) != nil {
		t.Fatal("the change failed", err)
	}
	wantAll(t, commands, "dev eth0 promisc on up\n", "dev eth0 vf 0 mac 02:00:00:00:00:30\n", "dev eth0 vf 0 vlan 100 qos 2\n",
		"dev eth0 vf 0 max_tx_rate 100\n", "dev eth1 vf 1 spoofchk off\n", "dev eth0v2 promisc on\n", "modprobe vfio-pci\n")
	attributes := func() (text string) {
		for _, name := range []string{"0000:00:00.0/sriov_numvfs", "0000:02:00.0/driver_override", "0000:01:01.3/driver_override"} {
			text += readFile(t, h.pci(name))
		}
		return text
	}
	wantAll(t, attributes(), "4\nvfio-pci\nvfio-pci\n")

	commands = ""
	if err := kernel.Change(t.Context(), files, nil); err != nil {
		t.Fatal(err)
	}
	wantAll(t, commands, "dev eth0 vf 0 vlan 0\n", "dev eth1 vf 1 spoofchk on\n")
	wantAll(t, attributes(), "4\n\n\n")
}
