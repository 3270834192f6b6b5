package netconfig

import (
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var (
	update    = flag.Bool("update", false, "rewrite the expected output")
	providers = []string{"ifcfg", "eni", "networkmanager"}
)

const (
	dhcp0 = "network_config: [{type: interface, name: eth0, use_dhcp: true}]\n"
	dhcp1 = "network_config: [{type: interface, name: eth1, use_dhcp: true}]\n"
)

func TestEveryType(t *testing.T) {
	config := readFile(t, "testdata/every-type.yaml")
	for _, name := range providers {
		h := newHost(t)
		got, expected := h.run(ExitChanged, config, "-p", name, "--noop"), "testdata/every-type."+name
		if *update {
			writeFile(t, expected, got)
		}
		if got != readFile(t, expected) {
			t.Errorf("output differs from %s:\n%s", expected, got)
		}
		if _, err := os.Stat(h.root); err == nil {
			t.Errorf("%s: --noop wrote files", name)
		}
		h.run(ExitChanged, config, "-p", name)
		h.run(0, config, "-p", name)
		h.run(0, "\ufeff"+strings.ReplaceAll(config, "\n", "\r\n\r\n"), "-p", name)
	}
}

func TestIfupdownReadsTheInterfacesFile(t *testing.T) {
	h := newHost(t)
	h.run(ExitChanged, readFile(t, "testdata/every-type.yaml"), "-p", "eni")
	query := func(args ...string) string {
		common := []string{"ifquery", "--interfaces", h.path("etc/network/interfaces"), "--state-dir", t.TempDir()}
		return judge(t, "ifupdown", "", append(common, args...)...)
	}
	want := strings.Fields("lo eth0 eth1 eth2 bond0 vlan20 eth3 vlan30 br-mgmt br-ex eth4 eth5 bond1 eth6 vlan50")
	if got := strings.Fields(query("--list")); !slices.Equal(got, want) {
		t.Errorf("boot order %v, want %v", got, want)
	}
	wantAll(t, query("bond0"), "bond-slaves: eth1 eth2", "bond-mode: 802.3ad", "mtu: 9000")
	wantAll(t, query("vlan20"), "address: 192.0.2.5\n", "netmask: 255.255.255.0", "vlan-raw-device: bond0")
	wantAll(t, query("--list", "--allow", "br-ex"), "bond1\neth6\nvlan50\n")
}

// NetworkManager drops what it cannot read, so each key must come back from it.
func (h host) asNetworkManagerReads() (all string) {
	t := h.t
	for path, text := range h.files() {
		if !strings.HasSuffix(path, ".nmconnection") {
			continue
		}
		if info, _ := os.Stat(h.path(path)); info.Mode() != 0o600 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		parsed := judge(t, "network-manager", text, "nmcli", "--offline", "connection", "modify", "connection.zone", "test")
		for line := range strings.Lines(text) {
			if key, _, ok := strings.Cut(line, "="); ok && key != "autoconnect" {
				wantAll(t, parsed, "\n"+key+"=")
			}
		}
		all += parsed
	}
	return all
}

func TestNetworkManagerReadsTheKeyFiles(t *testing.T) {
	h := newHost(t)
	h.run(ExitChanged, readFile(t, "testdata/every-type.yaml"), "-p", "nm")
	wantAll(t, h.asNetworkManagerReads(), "route1=198.51.100.0/24,192.0.2.1,10\n", "route1_options=table=200\n", "from 192.0.2.0/24 table 200\n",
		"mode=802.3ad\n", "tag=50\n", "data.bridge-id=br-ex\n", "dns=192.0.2.53;192.0.2.54;\n")
}

func TestNetworkManagerDoesAsNmstate(t *testing.T) {
	const members = "members: [{type: interface, name: nic1}, {type: interface, name: nic2, primary: true}]"
	for entry, want := range map[string][]string{
		"type: linux_bond, name: b, " + members:                                                                                           {"mode=active-backup\nprimary=eth1\n", "[ipv6]\nmethod=disabled"},
		"type: linux_bond, name: b, bonding_options: mode=4, " + members:                                                                  {"mode=802.3ad\n\n"},
		"type: ovs_bridge, name: br, members: [{type: ovs_bond, name: b, " + members + "}]":                                               {"data.bond-primary=eth1\n", "data.mac-table-size=50000\n"},
		"type: ovs_bridge, name: br, ovs_extra: ['set port {name} tag=5 -- set interface br external_ids:a=b', del-controller br]":        {"tag=5\n", "data.a=b\n"},
		"type: interface, name: lo, mtu: 9000, addresses: [{ip_netmask: 192.0.2.1/32}]":                                                   {"type=loopback\n", "[loopback]\nmtu=9000\n", "=192.0.2.1/32\n"},
		"type: interface, name: nic1, use_dhcp: true, dhclient_args: -x, routes: [{next_hop: self, ip_netmask: 192.0.2.0/24, metric: 5}]": {"route1=192.0.2.0/24,0.0.0.0,5\n"},
		"type: interface, name: nic1, use_dhcp: true, rules: [{rule: add blackhole fwmark 1 fwmask 3 priority 9}]":                        {"fwmark 0x1/0x3 type blackhole\n"},
		"type: interface, name: nic1, ethtool_opts: '-A $DEVICE autoneg off rx on; -C $DEVICE adaptive-rx on rx-usecs 8'":                 {"pause-rx=true\n", "coalesce-adaptive-rx=1\n", "coalesce-rx-usecs=8\n"},
	} {
		h := newHost(t)
		h.run(ExitChanged, "network_config: [{"+entry+"}]", "-p", "nm")
		wantAll(t, h.asNetworkManagerReads(), want...)
	}
}

func TestATableMayBeNamedLikeAnAction(t *testing.T) {
	h := newHost(t)
	h.run(ExitChanged, `network_config:
- {type: route_table, name: blackhole, table_id: 200}
- {type: interface, name: nic1, use_dhcp: true, rules: [{rule: from 192.0.2.0/24 table blackhole}]}`, "-p", "nm")
	wantAll(t, h.asNetworkManagerReads(), "from 192.0.2.0/24 table 200\n")
}

func TestLoopbackOutlivesItsEntry(t *testing.T) {
	h := newHost(t)
	h.run(ExitChanged, "network_config: [{type: interface, name: lo, addresses: [{ip_netmask: 192.0.2.1/32}], routes: [{next_hop: self, ip_netmask: 10.0.0.0/8}]}]", "-p", "eni")
	wantAll(t, h.files()["/etc/network/interfaces"], "iface lo inet loopback\n", "address replace 192.0.2.1/32 dev lo\n", "route replace 10.0.0.0/8 dev lo\n")
	h.run(ExitChanged, dhcp0, "-p", "eni")
	h.run(0, dhcp0, "-p", "eni")
	wantAll(t, h.files()["/etc/network/interfaces"], "auto lo\niface lo inet loopback\n\n")
}

func TestOtherPeoplesStanzasStay(t *testing.T) {
	h := newHost(t)
	writeFile(t, h.path("etc/network/interfaces"), "source interfaces.d/*\nauto lo eth0\niface lo inet loopback\n")
	writeFile(t, h.path("etc/network/interfaces.d/50-cloud-init"),
		"iface eth0 inet static\r\n  address 192.0.2.9/24\r\n\r\n# the backup\r\niface eth5 inet dhcp\r\n")
	h.run(ExitChanged, dhcp0, "-p", "eni")
	h.run(ExitChanged, dhcp1, "-p", "eni")
	want := map[string]string{
		"/etc/network/interfaces": "source interfaces.d/*\nauto lo\niface lo inet loopback\n\n" +
			"auto eth1\niface eth1 inet dhcp\n    # written by os-net-config\n",
		"/etc/network/interfaces.d/50-cloud-init": "# the backup\r\niface eth5 inet dhcp\r\n",
	}
	if got := h.files(); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestLinksStayInsideTheRoot(t *testing.T) {
	h, outside := newHost(t), t.TempDir()
	writeFile(t, outside+"/interfaces", "# the host's\n")
	writeFile(t, h.path("etc/hostname"), "")
	if err := os.Symlink(outside, h.path("etc/network")); err != nil {
		t.Fatal(err)
	}
	h.run(ExitChanged, dhcp0, "-p", "eni")
	h.run(0, dhcp0, "-p", "eni")
	if inside := readFile(t, h.path(outside+"/interfaces")); strings.Contains(inside, "host's") || readFile(t, outside+"/interfaces") != "# the host's\n" {
		t.Errorf("the link led out of the root: %s", inside)
	}
}

func TestRemovingDevices(t *testing.T) {
	for _, c := range []struct {
		config string
		flags  []string
		want   string
	}{
		{dhcp1, nil, "ifcfg-eth0 ifcfg-eth1 ifcfg-lo"},
		{dhcp1, []string{"--cleanup"}, "ifcfg-eth1 ifcfg-lo"},
		{"remove_config: [{remove_name: nic1}]", []string{"--remove-config", "--no-network-config"}, "ifcfg-lo"},
		{dhcp0, []string{"--purge-provider", "ifcfg", "-p", "eni"}, "ifcfg-lo"},
		{dhcp1 + "minimum_config: [{type: interface, name: eth2}]", []string{"--minimum-config"}, "ifcfg-eth0 ifcfg-eth1 ifcfg-eth2 ifcfg-lo"},
	} {
		h := newHost(t)
		writeFile(t, h.path("etc/sysconfig/network-scripts/ifcfg-lo"), "DEVICE=lo\n")
		h.run(ExitChanged, dhcp0)
		h.run(ExitChanged, c.config, c.flags...)
		var names []string
		entries, _ := os.ReadDir(h.path("etc/sysconfig/network-scripts"))
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%v leaves %s, want %s", c.flags, got, c.want)
		}
	}
}

func TestFailuresWriteNothing(t *testing.T) {
	h := newHost(t)
	unknownKey := "network_config: [{type: interface, name: eth0, use_dchp: true}]"
	h.run(exitError, dhcp0) // no provider to detect
	h.run(exitError, "network_config: [", "-p", "eni")
	h.run(exitError, "network_config: []", "-p", "eni")
	h.run(exitError, dhcp0, "-p", "netplan")
	h.run(exitError, unknownKey, "-p", "eni", "--exit-on-validation-errors")
	h.run(exitNetworkFailed, "network_config: [{type: team, name: t0}]", "-p", "eni")
	h.run(exitNetworkFailed, "network_config: [{type: ovs_bridge, name: b, ovs_extra: emer-reset}]", "-p", "nm")
	h.run(exitMinimumFailed, dhcp0, "-p", "eni", "--minimum-config")
	h.run(exitFallbackFailed, dhcp0+"fallback_config: [{type: vlan}]", "-p", "eni")
	if files := h.files(); len(files) > 0 {
		t.Errorf("wrote %q", files)
	}
	h.run(ExitChanged, unknownKey, "-p", "eni")
}

func TestPlainExitStatus(t *testing.T) {
	h := newHost(t)
	for config, want := range map[string]int{"testdata/every-type.yaml": 0, "testdata/absent": 1} {
		if got := run(t.Context(), []string{"-c", config, "-m", os.DevNull, "-r", h.root, "-p", "eni"}, h.sysfs, os.Stdout); got != want {
			t.Errorf("%s: exit %d, want %d", config, got, want)
		}
	}
}

func TestAliases(t *testing.T) {
	h := newHost(t)
	writeFile(t, h.path("mapping"), "interface_mapping: {uplink: '52:54:00:00:00:03'}")
	if got := h.run(0, "", "-m", h.path("mapping"), "-i", "uplink", "nic2", "eth0"); got != `{"eth0":"eth0","nic2":"eth1","uplink":"eth3"}`+"\n" {
		t.Errorf("got %s", got)
	}
	h.run(exitError, "", "-i", "nic9")
	flags := []string{"-m", h.path("mapping"), "--persist-mapping", "--noop", "-p"}
	config := "network_config: [{type: interface, name: uplink}]"
	wantAll(t, h.run(ExitChanged, config, append(flags, "ifcfg")...), "DEVICE=uplink\n", "HWADDR=52:54:00:00:00:03\n")
	wantAll(t, h.run(ExitChanged, config, append(flags, "eni")...), "PermanentMACAddress=52:54:00:00:00:03\n", "Name=uplink\n")
}
