package provider

import (
	"fmt"

	"github.com/ingot/ingot/agent/internal/netconfig/model"
)

// dpdkPorts returns the DPDK ports that a device is or bonds.
func dpdkPorts(d *model.Device) []*model.Device {
	switch {
	case d.Kind == model.DPDKPort:
		return []*model.Device{d}
	case d.DPDK != nil:
		return d.Members
	}
	return nil
}

// dpdkNumbers are a port's settings, with the names that each provider has for them.
var dpdkNumbers = []struct {
	column, variable, keyfileKey string
	of                           func(*model.Device) int
}{
	{"mtu_request", "MTU", "", func(d *model.Device) int { return d.MTU }},
	{"options:n_rxq", "RX_QUEUE", "n-rxq", func(d *model.Device) int { return d.DPDK.RxQueues }},
	{"options:n_rxq_desc", "RX_QUEUE_SIZE", "n-rxq-desc", func(d *model.Device) int { return d.DPDK.RxQueueSize }},
	{"options:n_txq_desc", "TX_QUEUE_SIZE", "n-txq-desc", func(d *model.Device) int { return d.DPDK.TxQueueSize }},
}

// dpdkCommands sets up the interfaces of a DPDK port or bond. For ifcfg they are
// in the Python tool's words: the scripts set the type, and expand the variables.
func dpdkCommands(d *model.Device, forIfcfg bool) (commands []string) {
	set := func(port *model.Device, setting string) {
		name := port.Name
		if forIfcfg && port == d {
			name = "$DEVICE"
		}
		commands = append(commands, "set Interface "+name+" "+setting)
	}
	for _, port := range dpdkPorts(d) {
		if !forIfcfg {
			set(port, "type=dpdk")
		}
		set(port, "options:dpdk-devargs="+port.DPDK.Devargs)
	}
	for _, number := range dpdkNumbers {
		for _, port := range dpdkPorts(d) {
			if value := number.of(port); value != 0 && forIfcfg && value == number.of(d) {
				set(port, number.column+"=$"+number.variable)
			} else if value != 0 {
				set(port, fmt.Sprint(number.column, "=", value))
			}
		}
	}
	for _, port := range dpdkPorts(d) {
		if port != d {
			commands = append(commands, port.OVSExtra...)
		}
	}
	return commands
}

// inDPDKBond reports whether the bond's own settings say all about the device.
func inDPDKBond(d *model.Device) bool { return d.Kind == model.DPDKPort && d.In(model.OVSBond) }
