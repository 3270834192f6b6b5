package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ingot/ingot/agent/internal/netconfig/model"
)

// ovsKeys maps ovs-vsctl's columns to the keys of a profile of each type.
var ovsKeys = map[string]map[string]string{
	"bridge": {"stp_enable": "stp-enable", "rstp_enable": "rstp-enable", "fail_mode": "fail-mode",
		"mcast_snooping_enable": "mcast-snooping-enable", "datapath_type": "datapath-type"},
	"port": {"tag": "tag", "vlan_mode": "vlan-mode", "lacp": "lacp", "bond_mode": "bond-mode",
		"bond_updelay": "bond-updelay", "bond_downdelay": "bond-downdelay"},
}

// ovsRecords holds a device's profiles by the table of ovs-vsctl that each fills.
type ovsRecords map[string]*profile

// ovsProfiles returns the bridge and port that a device needs beside link, its
// own profile, which is nil for a bond.
func ovsProfiles(d *model.Device, link *profile) (profiles []*profile, err error) {
	records, own := ovsRecords{"interface": link}, "port"
	if d.Kind == model.OVSBridge {
		bridge := newProfile(d, d.Name+"+bridge", "ovs-bridge")
		bridge.set("ovs-bridge", "fail-mode", d.FailMode)
		if d.Userspace {
			bridge.set("ovs-bridge", "datapath-type", "netdev")
		}
		bridge.set("ovs-other-config", "data.mac-table-size", macTableSize)
		records["bridge"], own, profiles = bridge, "bridge", append(profiles, bridge)
	}
	if d.Kind == model.OVSBridge && !d.NoInternalPort || d.In(model.OVSBridge) {
		port := newProfile(d, d.Name+"+port", "ovs-port")
		port.join(cmp.Or(d.Parent, d).Name+"+bridge", "ovs-bridge")
		if d.Kind == model.OVSBond && d.PrimaryChosen {
			port.set("ovs-other-config", "data.bond-primary", d.Primary)
		}
		records["port"], profiles = port, append(profiles, port)
	} else if d.Kind != model.OVSBridge && d.Kind != model.DPDKPort {
		return nil, nil
	}
	if err := records.set(own, "ovs_options", strings.Fields(ovsOptions(d))); err != nil {
		return nil, err
	}
	for _, extra := range d.OVSExtra {
		for command := range strings.SplitSeq(extra, " -- ") {
			if err := records.run(d, command); err != nil {
				return nil, err
			}
		}
	}
	return profiles, nil
}

// run takes those ovs_extra commands that set the device's own records.
func (r ovsRecords) run(d *model.Device, command string) error {
	switch w := strings.Fields(command); {
	case len(w) == 4 && w[0] == "br-set-external-id" && w[1] == d.Name:
		return r.set("bridge", "ovs_extra", []string{"external_ids:" + w[2] + "=" + w[3]})
	case len(w) > 3 && w[0] == "set" && w[2] == d.Name:
		return r.set(strings.ToLower(w[1]), "ovs_extra", w[3:])
	case slices.Equal(w, []string{"del-controller", d.Name}):
		return nil // NetworkManager gives a bridge none
	}
	return inexpressible("ovs_extra", command)
}

func (r ovsRecords) set(table, source string, settings []string) error {
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		column, key, _ := strings.Cut(name, ":")
		switch column = strings.ReplaceAll(column, "-", "_"); {
		case r[table] == nil:
			return inexpressible(source, setting)
		case (column == "other_config" || column == "external_ids") && key != "" && !strings.ContainsAny(key, "[]"):
			r[table].set("ovs-"+strings.ReplaceAll(column, "_", "-"), "data."+key, value)
		case ovsKeys[table][column] != "":
			r[table].set("ovs-"+table, ovsKeys[table][column], value)
		default:
			return inexpressible(source, setting)
		}
	}
	return nil
}
