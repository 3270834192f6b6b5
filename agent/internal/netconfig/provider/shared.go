package provider

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ingot/ingot/agent/internal/netconfig/model"
)

// The files of package hardware.
const (
	SRIOVFile = "/var/lib/os-net-config/sriov_config.yaml"
	DPDKFile  = "/var/lib/os-net-config/dpdk_mapping.yaml"
)

const (
	macTableSize   = "50000"
	tablesFile     = "/etc/iproute2/rt_tables"
	tableMark      = "# os-net-config managed table"
	reservedTables = "255\tlocal\n254\tmain\n253\tdefault\n0\tunspec\n"
)

// addTables replaces the tables that an earlier run named, and keeps other people's.
func addTables(files Files, tables []model.Table) {
	if len(tables) == 0 {
		return
	}
	var text strings.Builder
	if _, exists := files[tablesFile]; !exists {
		text.WriteString(reservedTables)
	}
	for line := range strings.Lines(files.text(tablesFile)) {
		words := strings.Fields(line)
		replaced := len(words) > 1 && slices.ContainsFunc(tables, func(table model.Table) bool {
			return words[0] == fmt.Sprint(table.ID) || (words[1] == table.Name && words[0][0] != '#')
		})
		if !replaced && !strings.Contains(line, tableMark) {
			text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	for _, table := range tables {
		fmt.Fprintf(&text, "%d\t%s %s\n", table.ID, table.Name, tableMark)
	}
	files.set(tablesFile, text.String(), 0o644)
}

func linkFile(name string) string { return "/etc/systemd/network/10-os-net-config-" + name + ".link" }

// addLinkNames has udev give renamed cards their aliases at each boot.
func addLinkNames(files Files, config *model.Config) {
	for _, d := range config.Devices {
		if d.MAC != "" {
			text := fmt.Sprintf("%s[Match]\nPermanentMACAddress=%s\n\n[Link]\nName=%s\n", header, d.MAC, d.Name)
			files.set(linkFile(d.Name), text, 0o644)
		}
	}
}

// routeWords gives a route as "ip route" takes it.
func routeWords(d *model.Device, route model.Route) string {
	destination := route.Destination.String()
	if route.Destination.Bits() == 0 {
		destination = "default"
	}
	if route.NextHop.IsValid() {
		destination += " via " + route.NextHop.String()
	}
	return strings.TrimSpace(fmt.Sprintf("%s dev %s %s", destination, d.Name, route.Options))
}

// ovsCommands gives the ovs-vsctl commands that follow the creation of a bridge or port.
func ovsCommands(d *model.Device, forIfcfg bool) string {
	commands := dpdkCommands(d, forIfcfg)
	if d.Userspace {
		if !forIfcfg {
			commands = append(commands, "set bridge "+d.Name+" datapath_type=netdev")
		}
	} else if d.Kind == model.OVSBridge {
		commands = append(commands, "set bridge "+d.Name+" other-config:mac-table-size="+macTableSize)
		if d.PrimaryMAC != "" {
			commands = append(commands, "set bridge "+d.Name+" other-config:hwaddr="+d.PrimaryMAC)
		}
	} else if !d.In(model.OVSBridge) {
		return ""
	}
	commands = append(commands, d.OVSExtra...)
	if d.FailMode != "" {
		commands = append(commands, "set bridge "+d.Name+" fail_mode="+d.FailMode)
	}
	if d.FailMode == "standalone" {
		commands = append(commands, "del-controller "+d.Name)
	}
	return strings.Join(commands, " -- ")
}

// ovsOptions gives the column settings of a bridge or port.
func ovsOptions(d *model.Device) string {
	if d.Kind == model.VLAN {
		return strings.TrimSpace(fmt.Sprintf("tag=%d %s", d.VLANID, d.OVSOptions))
	}
	return d.OVSOptions
}

// vlanBase returns eth0 for eth0.20, and nothing for a name without a dot.
func vlanBase(name string) string {
	return name[:max(0, strings.LastIndexByte(name, '.'))]
}

func joined[T fmt.Stringer](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, separator)
}

// stack collects units and how they rest on each other.
type stack map[string]*Unit

func (s stack) after(name, first string) {
	if unit := s[name]; unit != nil && first != "" {
		unit.After = append(unit.After, first)
	}
}

func (s stack) with(name, other string) {
	if unit := s[name]; unit != nil && other != "" {
		unit.With = append(unit.With, other)
	}
}

// on records that name cannot exist without base.
func (s stack) on(name, base string) {
	s.after(name, base)
	s.with(name, base)
}

// member records that master gathers name, which must be ready first.
func (s stack) member(name, master string) {
	s.after(master, name)
	s.with(name, master)
}

// ordered returns the units in the order in which they start.
func (s stack) ordered(names []string) []Unit {
	var units []Unit
	seen := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if seen[name] || s[name] == nil {
			return
		}
		seen[name] = true
		for _, first := range slices.Sorted(slices.Values(s[name].After)) {
			visit(first)
		}
		units = append(units, *s[name])
	}
	for _, name := range names {
		visit(name)
	}
	return units
}
