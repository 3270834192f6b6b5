package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// NICs tells a section about the host's network cards.
type NICs interface {
	// Lookup returns the real name for an alias such as nic1.
	Lookup(alias string) (string, bool)
	MAC(name string) (string, error)
	Card(name string) Card
	VF(pf string, id int) Card
}

var (
	memberKinds = map[Kind][]Kind{
		Interface: nil, VLAN: nil, sriovPF: nil, sriovVF: nil, ibInterface: nil, ibChild: nil,
		LinuxBond:     {Interface, VLAN, sriovPF, sriovVF, ibInterface, ibChild},
		OVSBond:       {Interface, VLAN, sriovPF, sriovVF},
		LinuxBridge:   {Interface, VLAN, sriovPF, sriovVF, LinuxBond},
		OVSBridge:     {Interface, VLAN, sriovPF, sriovVF, LinuxBond, OVSBond},
		ovsUserBridge: {Interface, VLAN, sriovPF, sriovVF, LinuxBond, OVSBond, DPDKPort, ovsDPDKBond},
		ovsDPDKBond:   {DPDKPort},
		DPDKPort:      {Interface, sriovVF},
	}
	dottedVLAN = regexp.MustCompile(`^(.+)\.(\d{1,4})$`)
)

type resolver struct {
	nics        NICs
	keepAliases bool
	config      Config
}

// Resolve maps names and checks every value. With keepAliases, NICs are to be
// renamed to their aliases instead.
func (s Section) Resolve(nics NICs, keepAliases bool) (*Config, error) {
	r := resolver{nics: nics, keepAliases: keepAliases}
	for i, e := range s {
		if err := r.add(e, nil, ""); err != nil {
			return nil, fmt.Errorf("entry %d%s: %w", i+1, e.label(), err)
		}
	}
	return &r.config, r.checkFunctions()
}

func (e entry) label() string {
	if name := cmp.Or(e.Name, e.Type); name != "" {
		return fmt.Sprintf(" (%q)", name)
	}
	return ""
}

func (r *resolver) add(e entry, parent *Device, parentKind Kind) error {
	kind := e.kind()
	if kind == "route_table" && parent == nil {
		return r.addTable(e)
	}
	if err := checkPlace(kind, parentKind, len(e.Members)); err != nil {
		return err
	}
	d := &Device{Kind: cmp.Or(generalKinds[kind], kind), Parent: parent}
	for _, step := range []func(*Device, entry) error{r.setName, setOptions, r.setAddressing, r.setCard} {
		if err := step(d, e); err != nil {
			return err
		}
	}
	r.warn(d.Name, e.Unknown)
	r.config.Devices = append(r.config.Devices, d)
	if parent != nil {
		parent.Members = append(parent.Members, d)
	}
	for i, member := range e.Members {
		if err := r.add(member, d, kind); err != nil {
			return fmt.Errorf("member %d%s: %w", i+1, member.label(), err)
		}
	}
	if kind == DPDKPort {
		return r.takeCard(d)
	}
	return r.setPrimary(d, e)
}

func checkPlace(kind, parent Kind, members int) error {
	_, known := memberKinds[kind]
	switch {
	case kind == "":
		return errors.New("type is missing")
	case !known:
		return fmt.Errorf("type %q is not supported; use route_table or one of %v", kind, slices.Sorted(maps.Keys(memberKinds)))
	case parent != "" && !slices.Contains(memberKinds[parent], kind):
		return fmt.Errorf("type %s cannot be a member of type %s", kind, parent)
	case kind == OVSBond && parent == "":
		return errors.New("an ovs_bond must be a member of an ovs_bridge")
	case kind == OVSBond && members < 2:
		return errors.New("an ovs_bond needs two members or more")
	case (kind == DPDKPort || kind == ovsDPDKBond) && parent == "":
		return fmt.Errorf("an %s must be a member of an ovs_user_bridge", kind)
	case kind == DPDKPort && members != 1:
		return errors.New("an ovs_dpdk_port needs one member, an interface or an sriov_vf")
	case kind == ovsDPDKBond && members < 2:
		return errors.New("an ovs_dpdk_bond needs two members or more")
	case kind == LinuxBond && members == 0:
		return errors.New("a linux_bond needs members")
	}
	return nil
}

func (r *resolver) addTable(e entry) error {
	if err := checkWord("name", e.Name); err != nil {
		return err
	}
	if e.TableID == 0 || (e.TableID >= 253 && e.TableID <= 255) ||
		slices.Contains([]string{"unspec", "default", "main", "local"}, e.Name) {
		return errors.New("needs a table_id and a name of its own: 0 and 253 to 255 (unspec, default, main, local) are reserved")
	}
	r.warn(e.Name, e.Unknown)
	r.config.Tables = append(r.config.Tables, Table{Name: e.Name, ID: uint32(e.TableID)})
	return nil
}

func (r *resolver) setName(d *Device, e entry) error {
	name := strings.TrimSpace(e.Name)
	d.Name = r.realName(name)
	switch dotted := dottedVLAN.FindStringSubmatch(d.Name); {
	case d.Kind == VLAN:
		if err := r.setVLAN(d, e); err != nil {
			return err
		}
	case e.kind() == sriovVF:
		if err := r.setVF(d, e); err != nil {
			return err
		}
	case e.kind() == ibChild:
		if err := r.setPartition(d, e); err != nil {
			return err
		}
	case e.kind() == Interface && dotted != nil:
		d.Base = dotted[1]
		d.VLANID, _ = strconv.Atoi(dotted[2])
	case d.Kind == Interface && r.keepAliases:
		if kernelName, mapped := r.nics.Lookup(name); mapped {
			mac, err := r.nics.MAC(kernelName)
			if err != nil {
				return err
			}
			d.KernelName, d.MAC = kernelName, mac
		}
	}
	if r.config.Find(d.Name) != nil || slices.ContainsFunc(r.config.Cards(), func(card *Device) bool { return card.Name == d.Name }) {
		return fmt.Errorf("%s is configured twice; keep one entry", d.Name)
	}
	return CheckDeviceName("name", d.Name)
}

func (r *resolver) setVLAN(d *Device, e entry) error {
	if e.VLANID < 1 || e.VLANID > 4094 {
		return errors.New("needs a vlan_id from 1 to 4094")
	}
	d.VLANID = int(e.VLANID)
	d.Name = fmt.Sprintf("vlan%d", d.VLANID)
	if d.In(OVSBridge) {
		return nil // a tagged port of the bridge, with nothing below it
	}
	d.Base = r.realName(strings.TrimSpace(e.Device))
	if d.In(LinuxBond) && d.Base == "" {
		// Listed among a bond's members, it runs over the bond.
		d.Base = d.Parent.Name
	}
	return CheckDeviceName("device", d.Base)
}

// realName maps nic1 and nic1.20 to eth0 and eth0.20.
func (r *resolver) realName(name string) string {
	if r.keepAliases {
		return name
	}
	base, suffix := name, ""
	if dotted := dottedVLAN.FindStringSubmatch(name); dotted != nil {
		base, suffix = dotted[1], "."+dotted[2]
	}
	if mapped, ok := r.nics.Lookup(base); ok {
		return mapped + suffix
	}
	return name
}

func (r *resolver) setPrimary(d *Device, e entry) error {
	for i, member := range d.Members {
		if !e.Members[i].Primary {
			continue
		}
		if d.Primary != "" {
			return errors.New("only one member can be primary")
		}
		d.Primary, d.PrimaryChosen = cmp.Or(member.Primary, member.Name), true
	}
	d.Members = slices.DeleteFunc(d.Members, func(member *Device) bool {
		if d.Kind == LinuxBond && member.Base == d.Name {
			member.Parent = nil
		}
		return member.Parent == nil
	})
	if d.Kind == OVSBond && d.Primary == "" {
		d.Primary = slices.Min(d.MemberNames())
	}
	if d.Primary == "" || d.Kind == OVSBond {
		return nil
	}
	card := r.config.Find(d.Primary)
	if card.VF != nil {
		d.PrimaryMAC = cmp.Or(card.VF.Address, card.VF.MAC)
	}
	// An InfiniBand address cannot be copied, and DPDK's bridge chooses its own.
	if card.VF != nil || card.InfiniBand || d.Userspace {
		return nil
	}
	var err error
	d.PrimaryMAC, err = r.nics.MAC(cmp.Or(card.KernelName, card.Base, card.Name))
	return err
}

func (r *resolver) warn(device string, keys unknownKeys) {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		r.config.Warnings = append(r.config.Warnings,
			fmt.Sprintf("line %d: %s: unknown key %q", keys[key].Line, device, key))
	}
}
