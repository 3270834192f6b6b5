package provider

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/ingot/ingot/agent/internal/netconfig/model"
)

// variables builds an ifcfg file. Keys, order and quoting follow the Python
// tool, so that a node which ran it sees no change.
type variables struct{ strings.Builder }

func (v *variables) set(key, value string) {
	if strings.Contains(value, " ") {
		v.quote(key, value)
	} else if value != "" {
		fmt.Fprintf(v, "%s=%s\n", key, value)
	}
}

func (v *variables) quote(key, value string) {
	if value != "" {
		fmt.Fprintf(v, "%s=\"%s\"\n", key, value)
	}
}

func (v *variables) when(condition bool, lines ...string) {
	if condition {
		v.WriteString(strings.Join(lines, "\n") + "\n")
	}
}

func yesNo(value bool) string {
	if value {
		return "yes"
	}
	return "no"
}

// unlessZero gives the empty text, which no writer emits, for an unset number.
func unlessZero(number int) string {
	if number == 0 {
		return ""
	}
	return strconv.Itoa(number)
}

func ifcfgText(d *model.Device) string {
	var v variables
	v.WriteString(header)
	v.set("DEVICE", d.Name)
	v.set("ONBOOT", yesNo(d.OnBoot))
	v.set("HOTPLUG", yesNo(d.Hotplug))
	v.set("NM_CONTROLLED", yesNo(d.NMControlled || d.IBParent != "")) // the scripts cannot make a partition
	v.when(len(d.DNS) == 0 && !d.DHCP, "PEERDNS=no")
	v.when(d.Base != "", "VLAN=yes")
	if d.Kind == model.VLAN {
		v.set("PHYSDEV", d.Base)
	}
	v.when(d.InfiniBand, "TYPE=Infiniband")
	v.when(d.IBParent != "", "PKEY=yes", "PHYSDEV="+d.IBParent, fmt.Sprintf("PKEY_ID=%#x", d.PKey))
	v.set("LINKDELAY", unlessZero(d.LinkDelay))
	v.membership(d)
	v.kind(d)
	v.quote("ETHTOOL_OPTS", strings.Join(d.Ethtool, "; "))
	v.set("MTU", unlessZero(d.MTU))
	v.addresses(d)
	v.set("HWADDR", d.MAC)
	v.quote("OVS_EXTRA", ovsCommands(d, true))
	v.when(!d.DefaultRoute, "DEFROUTE=no")
	v.set("DHCLIENTARGS", d.DHClientArgs)
	for i, server := range d.DNS {
		v.set(fmt.Sprintf("DNS%d", i+1), server.String())
	}
	v.set("DOMAIN", strings.Join(d.Domains, " "))
	return v.String()
}

func (v *variables) membership(d *model.Device) {
	switch {
	case d.DPDK != nil:
	case d.In(model.LinuxBond):
		v.set("MASTER", d.Parent.Name)
		v.set("SLAVE", "yes")
	case d.In(model.LinuxBridge):
		v.set("BRIDGE", d.Parent.Name)
	case d.In(model.OVSBridge):
		v.set("DEVICETYPE", "ovs")
		v.when(d.Kind == model.VLAN, "TYPE=OVSIntPort")
		v.when(d.Kind != model.VLAN, "TYPE=OVSPort")
		v.set("OVS_BRIDGE", d.Parent.Name)
		if d.Kind != model.OVSBond {
			v.quote("OVS_OPTIONS", ovsOptions(d))
		}
	}
}

func (v *variables) kind(d *model.Device) {
	members := strings.Join(d.MemberNames(), " ")
	if d.DPDK != nil {
		v.dpdk(d, members)
		return
	}
	switch d.Kind {
	case model.OVSBridge:
		v.when(!d.Userspace, "DEVICETYPE=ovs", "TYPE=OVSBridge")
		v.when(d.Userspace, "DEVICETYPE=ovs", "TYPE=OVSUserBridge")
		v.when(d.NoInternalPort, "LINKSTATUS=down")
		v.when(d.DHCP || d.DHCPv6, "OVSBOOTPROTO=dhcp")
		if d.DHCP {
			v.quote("OVSDHCPINTERFACES", members)
		}
		v.quote("OVS_OPTIONS", d.OVSOptions)
	case model.OVSBond:
		v.when(true, "DEVICETYPE=ovs", "TYPE=OVSBond")
		v.when(d.DHCP || d.DHCPv6, "OVSBOOTPROTO=dhcp")
		v.quote("BOND_IFACES", members)
		v.quote("OVS_OPTIONS", d.OVSOptions)
	case model.LinuxBridge:
		v.when(true, "TYPE=Bridge", "DELAY=0")
		v.when(d.DHCP, "BOOTPROTO=dhcp")
		v.quote("MACADDR", d.PrimaryMAC)
	case model.LinuxBond:
		v.quote("MACADDR", d.PrimaryMAC)
		v.when(d.DHCP, "BOOTPROTO=dhcp")
		v.quote("BONDING_OPTS", d.BondOptions)
	default:
		v.when(d.DHCP, "BOOTPROTO=dhcp")
		v.when(!d.DHCP && len(d.Addresses) == 0, "BOOTPROTO=none")
	}
}

func (v *variables) dpdk(d *model.Device, members string) {
	v.when(d.Kind == model.DPDKPort, "DEVICETYPE=ovs", "TYPE=OVSDPDKPort")
	v.when(d.Kind == model.OVSBond, "DEVICETYPE=ovs", "TYPE=OVSDPDKBond")
	v.set("OVS_BRIDGE", d.Parent.Name)
	v.quote("BOND_IFACES", members)
	for _, number := range dpdkNumbers[1:] { // every device has an MTU
		v.set(number.variable, unlessZero(number.of(d)))
	}
	v.quote("OVS_OPTIONS", d.OVSOptions)
}

func (v *variables) addresses(d *model.Device) {
	ipv4, ipv6 := d.AddressesOf(false), d.AddressesOf(true)
	if d.DHCPv6 || len(ipv6) > 0 {
		v.set("IPV6INIT", "yes")
		v.set("IPV6_MTU", unlessZero(d.MTU))
	}
	v.when(d.DHCPv6, "DHCPV6C=yes")
	v.when(len(ipv4) > 0 && !d.DHCP, "BOOTPROTO=static")
	for i, address := range ipv4 {
		v.set("IPADDR"+unlessZero(i), address.Addr().String())
		v.set("NETMASK"+unlessZero(i), net.IP(net.CIDRMask(address.Bits(), 32)).String())
	}
	if len(ipv6) > 0 {
		v.when(!d.DHCPv6, "IPV6_AUTOCONF=no", "IPV6_SET_SYSCTLS=yes", "IPV6_FORCE_ACCEPT_RA=no")
		v.set("IPV6ADDR", ipv6[0].String())
		v.quote("IPV6ADDR_SECONDARIES", joined(ipv6[1:], " "))
	}
}
