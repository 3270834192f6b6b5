package model

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

type anyNICs struct{}

func (anyNICs) Lookup(alias string) (string, bool) { return "eth0", alias == "nic1" }
func (anyNICs) MAC(string) (string, error)         { return "52:54:00:00:00:01", nil }

func (anyNICs) Card(name string) Card     { return Card{Name: name} }
func (anyNICs) VF(pf string, id int) Card { return Card{Name: fmt.Sprint(pf, "v", id)} }

func resolve(text string) (*Config, error) {
	document, err := Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	return document.Network.Resolve(anyNICs{}, false)
}

func TestMistakesAreNamed(t *testing.T) {
	const card = "type: interface, name: eth0, "
	for entry, want := range map[string]string{
		"name: eth0":                              "type is missing",
		"type: interface":                         "name is missing",
		"type: interface, name: ../eth0":          "not a device name",
		"type: interface, name: -a":               "not a device name",
		"type: vlan, vlan_id: 5":                  "device is missing",
		"type: vlan, vlan_id: 5000, device: eth0": "from 1 to 4094",
		"type: sriov_pf, name: eth0":              "numvfs is missing",
		"type: sriov_pf, name: eth0, numvfs: 2, link_mode: switchdev":                    "only link_mode legacy",
		"type: sriov_pf, name: eth0, numvfs: 2}, {type: sriov_vf, device: nic1, vfid: 2": "numvfs is at least 3",
		"type: sriov_vf, device: eth0, vfid: 0, qos: 1":                                  "needs a vlan_id",
		"type: sriov_vf, device: eth0, vfid: 0, macaddr: a b":                            "not a MAC address",
		"type: ib_child_interface, parent: ib0, pkey_id: 0x8001":                         "from 1 to 0x7ffe",
		"type: ovs_bridge, name: b, members: [{type: ovs_dpdk_port}]":                    "cannot be a member",
		"type: ovs_user_bridge, name: b, members: [{type: ovs_dpdk_port}]":               "needs one member",
		card + "routes: [{next_hop: self, default: true}]":                               "self needs an ip_netmask",
		"type: team, name: eth0":                                                         "not supported",
		"type: ovs_bond, name: b":                                                        "member of an ovs_bridge",
		"type: route_table, name: main, table_id: 9":                                     "reserved",
		card + "members: [{type: vlan}]":                                                 "cannot be a member",
		card + "}, {type: interface, name: nic1":                                         "configured twice",
		card + "use_dhcp: ture":                                                          `line 1: "ture"`,
		card + "mtu: 9k":                                                                 "not a whole number",
		card + "addresses: [{ip_netmask: 192.0.2.1/33}]":                                 "prefix length",
		card + "routes: [{next_hop: 192.0.2.1}]":                                         "default: true",
		card + "routes: [{next_hop: '::1', ip_netmask: 10.0.0.0/8}]":                     "different IP versions",
		card + "bonding_options: mode=lacp":                                              "not 0 to 6",
		card + "dns_servers: ['fe80::1%$x']":                                             "not an IP address",
		card + "domain: a;b":                                                             "one word",
		card + "ovs_options: 'a=\"b\"'":                                                  "not allowed",
		card + "ovs_extra: $(id)":                                                        "not allowed",
		card + "ethtool_opts: a | b":                                                     "not allowed",
		card + "dhclient_args: '`id`'":                                                   "not allowed",
		card + "rules: [{rule: table 1; id}]":                                            "not allowed",
	} {
		if _, err := resolve("network_config: [{" + entry + "}]"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}

func TestValuesAsHeatSendsThem(t *testing.T) {
	config, err := resolve(`{"network_config": [{"type": "linux_bond", "name": "bond0", "mtu": 9000.0, "use_dhcp": "False",
	"dns_servers": "192.0.2.1, 192.0.2.2", "domain": "", "routes": null, "bonding_options": "mode=4\nmiimon=100\n",
	"addresses": [{"ip_netmask": "192.0.2.9/255.255.255.0"}], "rules": [{"rule": "to 2001:db8::/32 table 5", "comment": "a\nb\\"}],
	"members": [{"type": "interface", "name": "nic1"}, {"type": "vlan", "vlan_id": "7"}]}]}`)
	if err != nil {
		t.Fatal(err)
	}
	d := config.Devices[0]
	got := fmt.Sprintln(d.MTU, d.DHCP, d.DNS, d.BondOptions, d.Addresses, d.Rules, d.MemberNames(), config.Find("vlan7").Base)
	if want := "9000 false [192.0.2.1 192.0.2.2] mode=4 miimon=100 [192.0.2.9/24] [{to 2001:db8::/32 table 5 a b true}] [eth0] bond0\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func FuzzResolve(f *testing.F) {
	sample, err := os.ReadFile("../testdata/every-type.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(sample))
	f.Add("network_config: &a [{type: linux_bond, name: b, members: *a}]")
	f.Fuzz(func(t *testing.T, text string) {
		config, err := resolve(text)
		if err != nil {
			return
		}
		for _, d := range config.Devices {
			all := fmt.Sprint(d.Name, d.Base, d.Routes, d.DNS, d.Domains, d.DHClientArgs, d.Ethtool, d.BondOptions, d.OVSOptions, d.OVSExtra, d.FailMode)
			if strings.ContainsAny(all, "\n\r\x00$`\\\"';&|<>()#") {
				t.Errorf("shell syntax passed: %q", all)
			}
		}
	})
}
