package provider

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/agent/internal/netconfig/model"
	"github.com/ingot/ingot/internal/text/textfile"
)

const ifcfgDir = "/etc/sysconfig/network-scripts"

var (
	ifcfgKinds = []string{"ifcfg", "route", "route6", "rule", "rule6"}
	// The network scripts skip these too.
	ifcfgBackup = regexp.MustCompile(`(~|\.(bak|old|orig|rpmnew|rpmorig|rpmsave))$`)
)

// Ifcfg is Red Hat's network-scripts.
type Ifcfg struct{}

func ifcfgPath(kind, device string) string { return ifcfgDir + "/" + kind + "-" + device }

// Name implements Provider.
func (Ifcfg) Name() string { return "ifcfg" }

// Read implements Provider.
func (Ifcfg) Read(root string) (Files, error) {
	var patterns []string
	for _, kind := range ifcfgKinds {
		patterns = append(patterns, ifcfgPath(kind, "*"))
	}
	return load(root, patterns...)
}

// Add implements Provider.
func (Ifcfg) Add(files Files, config *model.Config) error {
	addTables(files, config.Tables)
	for _, d := range config.Devices {
		if inDPDKBond(d) {
			continue
		}
		for kind, text := range map[string]string{
			"ifcfg":  ifcfgText(d),
			"route":  ifcfgRoutes(d, false),
			"route6": ifcfgRoutes(d, true),
			"rule":   ifcfgRules(d, false),
			"rule6":  ifcfgRules(d, true),
		} {
			if path := ifcfgPath(kind, d.Name); text != "" {
				files.set(path, text, 0o644)
			} else if files.text(path) != "" {
				delete(files, path)
			}
		}
	}
	return nil
}

// Remove implements Provider.
func (Ifcfg) Remove(files Files, drop func(string) bool) {
	for _, device := range ifcfgDevices(files) {
		if drop(device) {
			for _, kind := range ifcfgKinds {
				delete(files, ifcfgPath(kind, device))
			}
		}
	}
}

func ifcfgDevices(files Files) []string {
	var devices []string
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if device, ok := strings.CutPrefix(path, ifcfgPath("ifcfg", "")); ok && !ifcfgBackup.MatchString(device) {
			devices = append(devices, device)
		}
	}
	return devices
}

// Units implements Provider.
func (Ifcfg) Units(files Files) []Unit {
	devices := ifcfgDevices(files)
	units := stack{}
	for _, name := range devices {
		units[name] = &Unit{Name: name, Link: name, Up: []string{"ifup", name}, Down: []string{"ifdown", name}}
	}
	for _, name := range devices {
		values := ifcfgValues(files[ifcfgPath("ifcfg", name)].Data)
		units[name].Settings = fmt.Sprint(values)
		for _, kind := range ifcfgKinds[1:] {
			for _, line := range textfile.Lines(files[ifcfgPath(kind, name)].Data) {
				units[name].Settings += "\n" + kind + " " + line.Text
			}
		}
		units.on(name, cmp.Or(values["PHYSDEV"], vlanBase(name)))
		units.on(name, values["OVS_BRIDGE"])
		units.member(name, values["MASTER"])
		units.member(name, values["BRIDGE"])
		units.with(values["BRIDGE"], name) // ifdown deletes a bridge with its last port
		for member := range strings.FieldsSeq(values["BOND_IFACES"]) {
			units.member(member, name)
		}
	}
	return units.ordered(devices)
}

func ifcfgValues(data []byte) map[string]string {
	values := map[string]string{}
	for _, line := range textfile.Lines(data) {
		key, value, _ := strings.Cut(line.Text, "=")
		values[key] = strings.Trim(value, `"'`)
	}
	// The Python tool repeats some commands, which is no reason to restart a bridge.
	var commands []string
	for command := range strings.SplitSeq(values["OVS_EXTRA"], " -- ") {
		if !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	values["OVS_EXTRA"] = strings.Join(commands, " -- ")
	return values
}

func ifcfgRoutes(d *model.Device, ipv6 bool) string {
	var defaults, others string
	for _, route := range d.Routes {
		switch {
		case route.IPv6() != ipv6:
		case route.Destination.Bits() == 0:
			defaults += routeWords(d, route) + "\n"
		default:
			others += routeWords(d, route) + "\n"
		}
	}
	return defaults + others
}

func ifcfgRules(d *model.Device, ipv6 bool) string {
	var text string
	for _, rule := range d.Rules {
		if rule.IPv6 != ipv6 {
			continue
		}
		if rule.Comment != "" {
			text += "# " + rule.Comment + "\n"
		}
		text += rule.Text + "\n"
	}
	if text == "" {
		return ""
	}
	return header + text
}
