// Package model reads an os-net-config file into checked, provider-neutral
// devices. Every string in a Config has passed a check that keeps it one
// harmless word or line, so providers may write it into shell variables,
// command lines and key files as it is.
package model

import (
	"net/netip"
	"slices"
)

// Kind is the "type" of an entry.
type Kind string

// The kinds of device.
const (
	Interface   Kind = "interface"
	VLAN        Kind = "vlan"
	LinuxBond   Kind = "linux_bond"
	LinuxBridge Kind = "linux_bridge"
	OVSBridge   Kind = "ovs_bridge"
	OVSBond     Kind = "ovs_bond"
	DPDKPort    Kind = "ovs_dpdk_port"
)

// These types are one of the kinds above, with further settings.
const (
	sriovPF       Kind = "sriov_pf"
	sriovVF       Kind = "sriov_vf"
	ibInterface   Kind = "ib_interface"
	ibChild       Kind = "ib_child_interface"
	ovsUserBridge Kind = "ovs_user_bridge"
	ovsDPDKBond   Kind = "ovs_dpdk_bond"
)

var generalKinds = map[Kind]Kind{
	sriovPF: Interface, sriovVF: Interface, ibInterface: Interface, ibChild: Interface, ovsUserBridge: OVSBridge, ovsDPDKBond: OVSBond,
}

// Loopback is the name of the loopback device.
const Loopback = "lo"

// Config is one section of the file.
type Config struct {
	// Devices lists each parent before its members.
	Devices []*Device
	// DPDKPorts are among the devices; the cards that they take from the kernel are not.
	DPDKPorts []*Device
	Tables    []Table
	// Warnings name the keys that were ignored.
	Warnings []string
}

// Table names a routing table.
type Table struct {
	Name string
	ID   uint32
}

// Device is a network device under its real name.
type Device struct {
	Kind    Kind
	Name    string
	Parent  *Device
	Members []*Device
	// Primary is the NIC that leads a bond or bridge, and PrimaryMAC its address.
	Primary, PrimaryMAC string
	// PrimaryChosen is false if Primary is only the first member of an OVS bond.
	PrimaryChosen bool
	// KernelName and MAC are set when the NIC is to keep its alias as its name.
	KernelName, MAC string

	// Base is the device that a kernel VLAN sits on.
	Base   string
	VLANID int

	// Hardware is the card behind an interface. PF and VF are set for SR-IOV.
	Hardware Card
	PF       *PF
	VF       *VF
	// DPDK is set for a DPDK port or bond, whose bridge is Userspace.
	DPDK                      *DPDK
	Userspace, NoInternalPort bool
	// IBParent and PKey are set for a partition of an InfiniBand port.
	InfiniBand bool
	IBParent   string
	PKey       int

	DHCP, DHCPv6, DefaultRoute, OnBoot, Hotplug, NMControlled bool

	MTU, LinkDelay int
	Addresses      []netip.Prefix
	Routes         []Route
	Rules          []Rule
	DNS            []netip.Addr
	Domains        []string

	DHClientArgs string
	// Ethtool holds the arguments of one ethtool call each.
	Ethtool                           []string
	BondOptions, OVSOptions, FailMode string
	OVSExtra                          []string
}

// Route is a static route. A default route has a Destination of length 0.
type Route struct {
	Destination netip.Prefix
	// NextHop is not valid for a network that lies on the device's own link.
	NextHop netip.Addr
	// Options holds the remaining words of "ip route", table and metric included.
	Options string
}

// IPv6 tells the route's address family.
func (r Route) IPv6() bool { return r.Destination.Addr().Is6() }

// Rule holds the words of an "ip rule" command.
type Rule struct {
	Text, Comment string
	IPv6          bool
}

// In reports whether d is a member of a device of that kind.
func (d *Device) In(kind Kind) bool {
	return d.Parent != nil && d.Parent.Kind == kind
}

// MemberNames lists the names of d's direct members.
func (d *Device) MemberNames() []string {
	var names []string
	for _, member := range d.Members {
		names = append(names, member.Name)
	}
	return names
}

// AddressesOf returns d's IPv6 or IPv4 addresses.
func (d *Device) AddressesOf(ipv6 bool) []netip.Prefix {
	return slices.DeleteFunc(slices.Clone(d.Addresses), func(a netip.Prefix) bool { return a.Addr().Is6() != ipv6 })
}

// Find returns the device of that name, or nil.
func (c *Config) Find(name string) *Device {
	for _, device := range c.Devices {
		if device.Name == name {
			return device
		}
	}
	return nil
}
