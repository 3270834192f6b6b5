//go:build slow

package livetest

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

const (
	bridged = `[{type: route_table, name: side, table_id: 200},
  {type: linux_bridge, name: br0, members: [{type: interface, name: eth0, primary: true}],
    addresses: [{ip_netmask: 192.0.2.5/24}, {ip_netmask: 192.0.2.6/24}, {ip_netmask: "2001:db8::5/64"}],
    routes: [{default: true, next_hop: 192.0.2.1}, {ip_netmask: 10.0.0.0/8, next_hop: 192.0.2.1, table: side, metric: 7},
      {ip_netmask: "2001:db8:1::/48", next_hop: "2001:db8::1"}],
    rules: [{rule: priority 90 from 192.0.2.6 table side}]},
  {type: interface, name: eth1, mtu: 1400}]`
	cutOff = `[{type: interface, name: eth0, mtu: 1300, addresses: [{ip_netmask: 198.51.100.5/24}]}]`
	byHand = `ip link set eth0 up; ip address add 192.0.2.9/24 dev eth0; ip route add default via 192.0.2.1`
)

func TestIfupdown(t *testing.T) {
	newNode(t)
	sh(t, byHand)
	changeAndRollBack(t, "-p=eni")
}

func TestNetworkManager(t *testing.T) {
	newNode(t)
	sh(t, `mkdir /run/dbus /var/lib/NetworkManager /run/empty
		printf '[main]\nplugins=keyfile\ndns=none\nauth-polkit=false\nhostname-mode=none\nno-auto-default=*\n[connectivity]\nenabled=false\n' >/run/nm.conf`)
	start(t, exec.Command("dbus-daemon", "--system", "--nofork", "--nopidfile"))
	await(t, "test -S /run/dbus/system_bus_socket")
	start(t, exec.Command("NetworkManager", "--no-daemon", "--config=/run/nm.conf", "--config-dir=/run/empty", "--system-config-dir=/run/empty"))
	await(t, "nmcli device show eth0")
	sh(t, `nmcli connection add con-name cloud-init type ethernet ifname eth0 connection.autoconnect-priority 120 ip4 192.0.2.9/24 gw4 192.0.2.1
		nmcli connection up cloud-init`)
	changeAndRollBack(t, "-p=nm")
}

func changeAndRollBack(t *testing.T, provider string) {
	before := state(t)
	wantExit(t, 4, netConfig(t, cutOff, provider))
	wantState(t, before)

	wantExit(t, 2, netConfig(t, bridged, provider))
	wantOutput(t, "ip address show br0", "192.0.2.5/24", "192.0.2.6/24", "2001:db8::5/64", strings.TrimSpace(sh(t, "cat /sys/class/net/eth0/address")))
	wantOutput(t, "ip route show table all; ip rule", "default via 192.0.2.1 dev br0", "10.0.0.0/8 via 192.0.2.1 dev br0 table side",
		"metric 7", "2001:db8:1::/48 via 2001:db8::1", "from 192.0.2.6 lookup side")
	wantExit(t, 0, netConfig(t, bridged, provider))

	bridge := sh(t, "cat /sys/class/net/br0/ifindex")
	wantExit(t, 2, netConfig(t, strings.Replace(bridged, "1400", "1380", 1), provider))
	wantOutput(t, "cat /sys/class/net/br0/ifindex /sys/class/net/eth1/mtu", bridge+"1380\n")

	before = state(t)
	wantExit(t, 4, netConfig(t, cutOff, provider))
	wantState(t, before)

	crashing := netConfig(t, cutOff, provider, "--check-timeout=600")
	start(t, crashing)
	await(t, "ip address | grep 198.51.100.5")
	_ = crashing.Process.Kill()
	_ = crashing.Wait()
	wantExit(t, 0, tool("os-net-config", "--recover"))
	wantState(t, before)
}

func TestInterruptionAndFallback(t *testing.T) {
	newNode(t)
	sh(t, byHand)
	before := state(t)
	interrupted := netConfig(t, cutOff, "-p=eni", "--check-timeout=600")
	start(t, interrupted)
	await(t, "ip address | grep 198.51.100.5")
	_ = interrupted.Process.Signal(syscall.SIGTERM)
	_ = interrupted.Wait()
	wantState(t, before)

	sh(t, "rm -f /etc/network/if-pre-up.d/ifenslave")
	bond := "[{type: linux_bond, name: bond0, members: [{type: interface, name: eth0}]}]"
	if log := wantExit(t, 4, netConfig(t, bond, "-p=eni")); !strings.Contains(log, "install the package ifenslave") {
		t.Error(log)
	}
	wantExit(t, 4, netConfig(t, "[{type: interface, name: eth0}, {type: interface, name: nic9}]", "-p=eni"))
	wantExit(t, 4, netConfig(t, "[{type: interface, name: eth0, routes: [{default: true, next_hop: 10.0.0.1}]}]", "-p=eni"))
	wantState(t, before)

	wantExit(t, 12, netConfig(t, cutOff+"\nfallback_config: "+cutOff, "-p=eni"))
	wantState(t, before)
	wantExit(t, 4, netConfig(t, cutOff+"\nfallback_config: "+bridged, "-p=eni"))
	wantOutput(t, "ip address show br0", "192.0.2.5/24")
}

// The bridge runs in user space, so that the kernel needs no Open vSwitch module.
func TestOpenVSwitch(t *testing.T) {
	newNode(t)
	sh(t, "mkdir /run/openvswitch; ovsdb-tool create /run/openvswitch/db /usr/share/openvswitch/vswitch.ovsschema")
	start(t, exec.Command("ovsdb-server", "/run/openvswitch/db", "--remote=punix:/run/openvswitch/db.sock"))
	await(t, "ovs-vsctl --no-wait init")
	start(t, exec.Command("ovs-vswitchd", "--pidfile"))
	config := `[{type: ovs_bridge, name: br-ex, ovs_extra: "set bridge {name} datapath_type=netdev", addresses: [{ip_netmask: 192.0.2.5/24}],
  members: [{type: vlan, vlan_id: 50, addresses: [{ip_netmask: 203.0.113.5/24}]},
    {type: ovs_bond, name: bond1, ovs_options: bond_mode=active-backup,
      members: [{type: interface, name: eth0}, {type: interface, name: eth1, primary: true}]}]}]`
	for _, vlan := range []string{"50", "60"} {
		wantExit(t, 2, netConfig(t, strings.Replace(config, "50", vlan, 1), "-p=eni", "--no-check"))
		wantOutput(t, "ovs-vsctl list-ports br-ex; ovs-vsctl get port vlan"+vlan+" tag", "bond1\nvlan"+vlan+"\n"+vlan+"\n")
		wantOutput(t, "ovs-appctl bond/show bond1", "active-backup", "(eth1)")
		wantOutput(t, "ip address show br-ex; ip address show vlan"+vlan, "192.0.2.5/24", "203.0.113.5/24")
	}
}

func TestRefreshStep(t *testing.T) {
	newNode(t)
	sh(t, byHand)
	refresh := func(address string) *exec.Cmd {
		document := `{"os-collect-config": {"request": {"metadata_url": "http://` + server + `/md?temp_url_sig=abc"}},
			"os_net_config": {"network_config": [{"type": "interface", "name": "eth0", "addresses": [{"ip_netmask": "` + address + `"}]}]}}`
		if err := os.WriteFile("/run/metadata.json", []byte(document), 0o600); err != nil {
			t.Fatal(err)
		}
		t.Setenv("OS_CONFIG_FILES", "/run/metadata.json")
		return tool("node-setup", "network")
	}
	if log := wantExit(t, 0, refresh("192.0.2.7/24")); strings.Contains(log, "temp_url_sig") {
		t.Error("the log shows the signed URL")
	}
	wantOutput(t, "ip address show eth0", "192.0.2.7/24")

	// Run by hand, os-net-config finds the server in the metadata itself.
	before := state(t)
	netConfig(t, cutOff)
	wantExit(t, 1, tool("os-net-config", "-c", "/run/config.yaml", "--check-timeout=1"))
	wantState(t, before)
}

func TestLoopbackStaysUp(t *testing.T) {
	newNode(t)
	sh(t, byHand)
	const card = `{type: interface, name: eth0, addresses: [{ip_netmask: 192.0.2.5/24}], routes: [{next_hop: self, ip_netmask: 10.0.0.0/8}]}`
	wantExit(t, 2, netConfig(t, "["+card+", {type: interface, name: lo, addresses: [{ip_netmask: 203.0.113.1/32}]}]", "-p=eni"))
	wantOutput(t, "ip address show lo; ip route", ",UP", "127.0.0.1/8", "203.0.113.1/32", "10.0.0.0/8 dev eth0")
	wantExit(t, 2, netConfig(t, "["+card+"]", "-p=eni"))
	wantOutput(t, "ip address show lo; ip address show lo | grep -c 203.0.113.1 || true", ",UP", "127.0.0.1/8", "\n0\n")
}
