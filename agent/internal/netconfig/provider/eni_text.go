package provider

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ingot/ingot/agent/internal/netconfig/model"
)

type eniWriter struct{ strings.Builder }

func (w *eniWriter) option(key, value string) {
	if value != "" {
		fmt.Fprintf(w, "    %s %s\n", key, value)
	}
}

// eniText writes one stanza per device where it can, because ifupdown runs the
// bond, bridge and OVS hooks again for each further stanza.
func eniText(d *model.Device) (string, error) {
	if d.DHClientArgs != "" {
		return "", fmt.Errorf("%s: ifupdown cannot pass dhclient_args; put them in /etc/dhcp/dhclient.conf", d.Name)
	}
	var w eniWriter
	w.classes(d)
	method, addresses := "inet manual", d.Addresses
	if d.Name == model.Loopback {
		method = "inet loopback"
	} else if d.DHCP {
		method = "inet dhcp"
	} else if len(addresses) > 0 && addresses[0].Addr().Is4() {
		method = "inet static"
	}
	fmt.Fprintf(&w, "iface %s %s\n%s", d.Name, method, stanzaMark)
	if method == "inet static" {
		w.option("address", addresses[0].String())
		addresses = addresses[1:]
	}
	w.link(d)
	w.ovs(d)
	for _, address := range addresses {
		w.option("up", fmt.Sprintf("ip address replace %s dev %s", address, d.Name))
		w.option("down", fmt.Sprintf("ip address del %s dev %s || true", address, d.Name))
	}
	w.routing(d)
	w.option("dns-nameservers", joined(d.DNS, " "))
	w.option("dns-search", strings.Join(d.Domains, " "))
	if d.DHCPv6 {
		fmt.Fprintf(&w, "iface %s inet6 dhcp\n", d.Name)
	}
	return w.String(), nil
}

func (w *eniWriter) classes(d *model.Device) {
	if d.Hotplug {
		fmt.Fprintf(w, "allow-hotplug %s\n", d.Name)
	} else if d.OnBoot || d.Name == model.Loopback {
		fmt.Fprintf(w, "auto %s\n", d.Name)
	}
	if d.Kind == model.OVSBridge && d.OnBoot {
		fmt.Fprintf(w, "allow-ovs %s\n", d.Name)
	}
	if d.In(model.OVSBridge) {
		fmt.Fprintf(w, "allow-%s %s\n", d.Parent.Name, d.Name)
	}
}

func (w *eniWriter) link(d *model.Device) {
	members := strings.Join(d.MemberNames(), " ")
	switch d.Kind {
	case model.VLAN:
		w.option("vlan-raw-device", d.Base)
	case model.LinuxBond:
		w.option("bond-slaves", members)
		w.bondOptions(d)
	case model.LinuxBridge:
		w.option("bridge_ports", cmp.Or(members, "none"))
		w.option("bridge_fd", "0")
		w.option("bridge_hw", d.PrimaryMAC)
	}
	if (d.DHCP || d.Name == model.Loopback) && d.MTU != 0 {
		// These two methods have no mtu option.
		w.option("up", fmt.Sprintf("ip link set dev %s mtu %d", d.Name, d.MTU))
	} else if d.DPDK == nil {
		w.option("mtu", unlessZero(d.MTU))
	}
	for _, arguments := range d.Ethtool {
		if !strings.HasPrefix(arguments, "-") {
			arguments = "-s " + d.Name + " " + arguments
		}
		w.option("up", "ethtool "+arguments)
	}
}

func (w *eniWriter) bondOptions(d *model.Device) {
	for option := range strings.FieldsSeq(d.BondOptions) {
		key, value, _ := strings.Cut(option, "=")
		w.option("bond-"+strings.ReplaceAll(key, "_", "-"), strings.ReplaceAll(value, ",", " "))
	}
	w.option("hwaddress", d.PrimaryMAC)
}

func (w *eniWriter) ovs(d *model.Device) {
	members := strings.Join(d.MemberNames(), " ")
	switch {
	case d.Kind == model.OVSBridge:
		w.option("ovs_type", "OVSBridge")
		w.option("ovs_ports", members)
	case !d.In(model.OVSBridge):
		return
	case d.Kind == model.OVSBond:
		w.option("ovs_type", "OVSBond")
		w.option("ovs_bonds", members)
	case d.Kind == model.VLAN:
		w.option("ovs_type", "OVSIntPort")
	default:
		w.option("ovs_type", "OVSPort")
	}
	if d.Parent != nil {
		w.option("ovs_bridge", d.Parent.Name)
	}
	w.option("ovs_options", ovsOptions(d))
	w.option("ovs_extra", ovsCommands(d, false))
	if d.NoInternalPort {
		w.option("up", "ip link set dev "+d.Name+" down")
	}
}

func (w *eniWriter) routing(d *model.Device) {
	ip := map[bool]string{false: "ip", true: "ip -6"}
	if d.DHCP && !d.DefaultRoute {
		w.option("up", fmt.Sprintf("ip route del default dev %s || true", d.Name))
	}
	for _, route := range d.Routes {
		w.option("up", ip[route.IPv6()]+" route replace "+routeWords(d, route))
	}
	for _, rule := range d.Rules {
		// There is no "rule replace", and a rule that is there already is no failure.
		w.option("up", fmt.Sprintf("%[1]s rule add %[2]s || %[1]s rule list %[2]s | grep -q .", ip[rule.IPv6], rule.Text))
		w.option("down", ip[rule.IPv6]+" rule del "+rule.Text+" || true")
	}
}
