package provider

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/ingot/ingot/agent/internal/netconfig/model"
)

// profilePriority is above the 120 that cloud-init gives its profiles.
const profilePriority = "200"

type profile struct {
	id       string
	sections []string
	lines    map[string][]string
}

func newProfile(d *model.Device, id, kind string) *profile {
	p := &profile{id: id, lines: map[string][]string{}}
	p.set("connection", "id", "os-net-config "+id)
	p.set("connection", "uuid", profileUUID(id))
	p.set("connection", "type", kind)
	p.set("connection", "interface-name", d.Name)
	p.set("connection", "autoconnect", fmt.Sprint(d.OnBoot))
	p.set("connection", "autoconnect-priority", profilePriority)
	if kind == "bond" || kind == "bridge" || kind == "ovs-bridge" || kind == "ovs-port" {
		p.set("connection", "autoconnect-slaves", "1")
	}
	return p
}

func (p *profile) set(section, key, value string) {
	if value == "" {
		return
	}
	if !slices.Contains(p.sections, section) {
		p.sections = append(p.sections, section)
	}
	// The user's value comes later, and replaces a default.
	others := slices.DeleteFunc(p.lines[section], func(line string) bool { return strings.HasPrefix(line, key+"=") })
	p.lines[section] = append(others, key+"="+value+"\n")
}

func (p *profile) join(masterID, kind string) {
	p.set("connection", "master", profileUUID(masterID))
	p.set("connection", "slave-type", kind)
}

func (p *profile) String() string {
	text := header
	for _, section := range p.sections {
		text += "\n[" + section + "]\n" + strings.Join(p.lines[section], "")
	}
	return text
}

func inexpressible(key, value string) error {
	return fmt.Errorf("%s: NetworkManager has no setting for %q; remove it or use another provider", key, value)
}

func profilesOf(d *model.Device, tables map[string]string) ([]*profile, error) {
	if d.DHClientArgs != "" {
		slog.Warn(d.Name + ": NetworkManager has no setting for dhclient_args, which is ignored")
	}
	if d.Kind == model.OVSBond || d.NoInternalPort {
		return ovsProfiles(d, nil)
	}
	p := linkProfile(d)
	profiles, err := ovsProfiles(d, p)
	if err != nil {
		return nil, err
	}
	switch {
	case d.Kind == model.OVSBridge || d.In(model.OVSBridge):
		p.join(d.Name+"+port", "ovs-port")
	case d.In(model.OVSBond):
		p.join(d.Parent.Name+"+port", "ovs-port")
	case d.In(model.LinuxBond):
		p.join(d.Parent.Name, "bond")
	case d.In(model.LinuxBridge):
		p.join(d.Parent.Name, "bridge")
	}
	if d.Parent == nil || ovsInternal(d) {
		err = errors.Join(p.ip(d, false, tables), p.ip(d, true, tables))
	} else if d.DHCP || d.DHCPv6 || len(d.Addresses)+len(d.Routes)+len(d.Rules) > 0 {
		err = fmt.Errorf("a member of %s cannot have addresses or routes; move them there", d.Parent.Name)
	}
	return append(profiles, p), errors.Join(err, p.ethtool(d))
}

func ovsInternal(d *model.Device) bool {
	return d.Kind == model.OVSBridge || (d.Kind == model.VLAN && d.In(model.OVSBridge))
}

func linkProfile(d *model.Device) *profile {
	var p *profile
	mtuSection := "ethernet"
	switch {
	case d.Name == model.Loopback:
		p, mtuSection = newProfile(d, d.Name, "loopback"), "loopback"
	case d.InfiniBand:
		p, mtuSection = newProfile(d, d.Name, "infiniband"), "infiniband"
		p.set("infiniband", "transport-mode", "datagram")
		p.set("infiniband", "parent", d.IBParent)
		p.set("infiniband", "p-key", unlessZero(d.PKey))
	case d.Kind == model.DPDKPort:
		p = newProfile(d, d.Name, "ovs-interface")
		p.set("ovs-interface", "type", "dpdk")
		p.set("ovs-dpdk", "devargs", d.DPDK.Devargs)
		for _, number := range dpdkNumbers[1:] { // every device has an MTU
			p.set("ovs-dpdk", number.keyfileKey, unlessZero(number.of(d)))
		}
	case ovsInternal(d):
		p = newProfile(d, d.Name, "ovs-interface")
		p.set("ovs-interface", "type", "internal")
	case d.Base != "":
		p = newProfile(d, d.Name, "vlan")
		p.set("vlan", "id", fmt.Sprint(d.VLANID))
		p.set("vlan", "parent", d.Base)
	case d.Kind == model.LinuxBond:
		p = newProfile(d, d.Name, "bond")
		p.bond(d)
	case d.Kind == model.LinuxBridge:
		p = newProfile(d, d.Name, "bridge")
		p.set("bridge", "stp", "false")
	default:
		p = newProfile(d, d.Name, "ethernet")
	}
	p.set("ethernet", "cloned-mac-address", d.PrimaryMAC)
	p.set(mtuSection, "mtu", unlessZero(d.MTU))
	return p
}

// bond has the defaults of the Python tool's nmstate provider, not the kernel's.
func (p *profile) bond(d *model.Device) {
	const activeBackup = "active-backup"
	mode := activeBackup
	for option := range strings.FieldsSeq(d.BondOptions) {
		if key, value, _ := strings.Cut(option, "="); key == "mode" {
			mode = model.BondMode(value)
		} else {
			p.set("bond", key, value)
		}
	}
	p.set("bond", "mode", mode)
	if mode == activeBackup {
		p.set("bond", "primary", d.Primary)
	}
}

// ethtool takes link settings, ring sizes, features, pause frames, coalescing and channels.
func (p *profile) ethtool(d *model.Device) error {
	onOff := strings.NewReplacer("on", "true", "off", "false")
	for _, call := range d.Ethtool {
		mode, words := "-s", strings.Fields(call)
		if len(words) > 2 && strings.HasPrefix(call, "-") {
			mode, words = words[0], words[2:]
		}
		for pair := range slices.Chunk(words, 2) {
			switch key, value := pair[0], pair[len(pair)-1]; {
			case len(pair) < 2 || strings.ContainsAny(key, "=[]"):
				return inexpressible("ethtool_opts", call)
			case (mode == "-s" || mode == "--change") && (key == "speed" || key == "duplex"):
				p.set("ethernet", key, value)
			case (mode == "-s" || mode == "--change") && key == "autoneg":
				p.set("ethernet", "auto-negotiate", onOff.Replace(value))
			case mode == "-G" || mode == "--set-ring":
				p.set("ethtool", "ring-"+key, value)
			case mode == "-K" || mode == "--features" || mode == "--offload":
				p.set("ethtool", "feature-"+key, onOff.Replace(value))
			case mode == "-A" || mode == "--pause":
				p.set("ethtool", "pause-"+key, onOff.Replace(value))
			case mode == "-C" || mode == "--coalesce":
				p.set("ethtool", "coalesce-"+key, strings.NewReplacer("on", "1", "off", "0").Replace(value))
			case mode == "-L" || mode == "--set-channels":
				p.set("ethtool", "channels-"+key, value)
			default:
				return inexpressible("ethtool_opts", call)
			}
		}
	}
	return nil
}
