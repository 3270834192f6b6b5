package model

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
)

// Card is what the host knows of a network card or virtual function. It has
// only a name if the host has no such card yet.
type Card struct {
	Name, PCI, MAC   string
	Vendor, DeviceID string
	NumVFs, TotalVFs int
}

const mellanox, connectX3 = "0x15b3", "0x1007"

// PF is a card that offers SR-IOV's virtual functions.
type PF struct {
	Card
	Count     int
	Autoprobe bool
	Promisc   string
}

// VF is one virtual function. Spoofcheck, Trust and Promisc are on, off or empty.
type VF struct {
	Card
	PF                                string
	ID, VLANID, QoS, MinRate, MaxRate int
	Spoofcheck, Trust, Promisc, State string
	// Address is the MAC address that it is to get, if any.
	Address string
}

// DPDK holds the settings of a DPDK port. A bond hands its own down to its ports.
type DPDK struct {
	// Card is the device that the port takes from the kernel.
	Card                               *Device
	Driver, Devargs                    string
	RxQueues, RxQueueSize, TxQueueSize int
}

// KeepsKernelDevice reports whether the card's own driver serves DPDK too.
func (d *DPDK) KeepsKernelDevice() bool { return d.Card.Hardware.Vendor == mellanox }

type cardEntry struct {
	NumVFs    *number  `yaml:"numvfs"`
	Autoprobe *boolean `yaml:"drivers_autoprobe"`
	LinkMode  string   `yaml:"link_mode"`
	VDPA      boolean  `yaml:"vdpa"`
	// SteeringMode matters only with switchdev.
	SteeringMode string   `yaml:"steering_mode"`
	Promisc      *boolean `yaml:"promisc"`

	VFID       *number  `yaml:"vfid"`
	QoS        number   `yaml:"qos"`
	MinRate    number   `yaml:"min_tx_rate"`
	MaxRate    number   `yaml:"max_tx_rate"`
	Spoofcheck *boolean `yaml:"spoofcheck"`
	Trust      *boolean `yaml:"trust"`
	State      string   `yaml:"state"`
	MACAddress string   `yaml:"macaddr"`

	Driver      string   `yaml:"driver"`
	RxQueues    number   `yaml:"rx_queue"`
	RxQueueSize number   `yaml:"rx_queue_size"`
	TxQueueSize number   `yaml:"tx_queue_size"`
	OVSInternal *boolean `yaml:"ovs_internal"`

	IBParent string `yaml:"parent"`
	PKey     string `yaml:"pkey_id"`
}

func (b *boolean) onOff(unset string) string {
	if b == nil {
		return unset
	}
	return map[boolean]string{true: "on", false: "off"}[*b]
}

// setCard reads the keys of the types that need particular hardware.
func (r *resolver) setCard(d *Device, e entry) error {
	if d.Kind == Interface && d.VF == nil {
		d.Hardware = r.nics.Card(cmp.Or(d.KernelName, d.Name))
	}
	switch e.kind() {
	case sriovPF:
		return setPF(d, e)
	case ibInterface:
		d.InfiniBand = true
	case ovsUserBridge:
		d.Userspace, d.NoInternalPort = true, !e.OVSInternal.orTrue()
	case DPDKPort, ovsDPDKBond:
		d.DPDK = &DPDK{Driver: cmp.Or(e.Driver, "vfio-pci"), RxQueues: int(e.RxQueues), RxQueueSize: int(e.RxQueueSize), TxQueueSize: int(e.TxQueueSize)}
		if d.In(OVSBond) {
			bond := d.Parent.DPDK
			d.MTU, d.DPDK.RxQueues = cmp.Or(d.Parent.MTU, d.MTU), cmp.Or(bond.RxQueues, d.DPDK.RxQueues)
			d.DPDK.RxQueueSize, d.DPDK.TxQueueSize = cmp.Or(bond.RxQueueSize, d.DPDK.RxQueueSize), cmp.Or(bond.TxQueueSize, d.DPDK.TxQueueSize)
		}
		return checkWord("driver", d.DPDK.Driver)
	}
	return nil
}

func setPF(d *Device, e entry) error {
	switch {
	case e.NumVFs == nil:
		return errors.New("numvfs is missing")
	case bool(e.VDPA) || !slices.Contains([]string{"", "legacy"}, e.LinkMode):
		return errors.New("only link_mode legacy is supported, without vdpa")
	}
	d.PF = &PF{Card: d.Hardware, Count: int(*e.NumVFs), Autoprobe: e.Autoprobe.orTrue(), Promisc: e.Promisc.onOff("on")}
	switch has := d.Hardware; {
	case has.PCI != "" && d.PF.Count > has.TotalVFs:
		return fmt.Errorf("numvfs is %d, and the card offers %d; is SR-IOV enabled in the firmware?", d.PF.Count, has.TotalVFs)
	case has.NumVFs > 0 && has.NumVFs != d.PF.Count:
		return fmt.Errorf("the card has %d virtual functions, and changing that takes them from their guests; when none is in use, run: echo 0 >/sys/class/net/%s/device/sriov_numvfs", has.NumVFs, has.Name)
	}
	return nil
}

func (r *resolver) setVF(d *Device, e entry) error {
	vf := &VF{PF: r.realName(strings.TrimSpace(e.Device)), VLANID: int(e.VLANID), QoS: int(e.QoS), MinRate: int(e.MinRate), MaxRate: int(e.MaxRate), State: e.State}
	switch {
	case e.VFID == nil:
		return errors.New("vfid is missing")
	case vf.VLANID > 4094 || vf.QoS > 7 || vf.QoS > 0 && vf.VLANID == 0:
		return errors.New("vlan_id goes up to 4094, and qos, which needs a vlan_id, up to 7")
	case vf.MaxRate > 0 && vf.MinRate > vf.MaxRate:
		return errors.New("min_tx_rate is above max_tx_rate")
	case !slices.Contains([]string{"", "auto", "enable", "disable"}, vf.State):
		return fmt.Errorf("state %q must be auto, enable or disable", vf.State)
	}
	if err := CheckDeviceName("device", vf.PF); err != nil {
		return err
	}
	if e.MACAddress != "" {
		address, err := net.ParseMAC(strings.TrimSpace(e.MACAddress))
		if err != nil {
			return fmt.Errorf("macaddr %q is not a MAC address", e.MACAddress)
		}
		vf.Address = address.String()
	}
	// A bond or switch sends from addresses other than the function's own.
	var trust, spoofcheck, promisc string
	if d.Parent != nil && d.Parent.Kind != LinuxBridge {
		trust, spoofcheck, promisc = "on", "off", map[Kind]string{LinuxBond: "off", OVSBridge: "on", OVSBond: "on"}[d.Parent.Kind]
	}
	vf.Trust, vf.Spoofcheck = e.Trust.onOff(trust), e.Spoofcheck.onOff(spoofcheck)
	if !d.In(DPDKPort) {
		vf.Promisc = e.Promisc.onOff(promisc)
	}
	vf.ID = int(*e.VFID)
	vf.Card = r.nics.VF(vf.PF, vf.ID)
	d.Name, d.VF, d.Hardware = vf.Name, vf, vf.Card
	return nil
}

// fullMember is the bit of a partition key that Linux sets in a child's name.
const fullMember = 0x8000

func (r *resolver) setPartition(d *Device, e entry) error {
	text := strings.ToLower(strings.TrimSpace(e.PKey))
	key, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		key, err = strconv.ParseUint(strings.TrimPrefix(text, "0x"), 16, 16)
	}
	if err != nil || key < 1 || key >= 0x7fff {
		return fmt.Errorf("pkey_id %q must be a number from 1 to 0x7ffe", e.PKey)
	}
	d.InfiniBand, d.PKey, d.IBParent = true, int(key)|fullMember, r.realName(strings.TrimSpace(e.IBParent))
	d.Name = fmt.Sprintf("%s.%04x", d.IBParent, d.PKey)
	return CheckDeviceName("parent", d.IBParent)
}

// takeCard moves a DPDK port's member out of the devices that the kernel sees.
func (r *resolver) takeCard(port *Device) error {
	card := port.Members[0]
	port.Members, port.DPDK.Card, port.DPDK.Devargs = nil, card, card.Hardware.PCI
	if port.DPDK.KeepsKernelDevice() {
		card.Parent = nil
	} else {
		r.config.Devices = slices.DeleteFunc(r.config.Devices, func(d *Device) bool { return d == card })
	}
	r.config.DPDKPorts = append(r.config.DPDKPorts, port)
	switch {
	case port.DPDK.KeepsKernelDevice() && port.DPDK.Driver == "vfio-pci":
		return fmt.Errorf("%s is a Mellanox card, which keeps its own driver; give the port `driver: mlx5_core`", card.Name)
	case port.DPDK.KeepsKernelDevice() && card.Hardware.DeviceID == connectX3:
		port.DPDK.Devargs = "class=eth,mac=" + card.Hardware.MAC // its two ports share one PCI address
	case card.Hardware.PCI == "":
		port.DPDK.Devargs = "PCI-ADDRESS-OF-" + card.Name
	}
	return nil
}

// Cards returns the devices that are cards or virtual functions, those of DPDK included.
func (c *Config) Cards() (cards []*Device) {
	for _, d := range c.Devices {
		if d.Kind == Interface && d.Base == "" && d.IBParent == "" {
			cards = append(cards, d)
		}
	}
	for _, port := range c.DPDKPorts {
		if !port.DPDK.KeepsKernelDevice() {
			cards = append(cards, port.DPDK.Card)
		}
	}
	return cards
}

// checkFunctions finds a virtual function that its card will not have.
func (r *resolver) checkFunctions() error {
	for _, d := range r.config.Cards() {
		if d.VF == nil {
			continue
		}
		card := r.nics.Card(d.VF.PF)
		count, known := card.NumVFs, card.PCI != ""
		if pf := r.config.Find(d.VF.PF); pf != nil && pf.PF != nil {
			count, known = pf.PF.Count, true
		}
		if known && d.VF.ID >= count {
			return fmt.Errorf("%s has no vfid %d; give it an sriov_pf entry whose numvfs is at least %d", d.VF.PF, d.VF.ID, d.VF.ID+1)
		}
	}
	return nil
}
