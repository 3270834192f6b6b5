package provider

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/ingot/ingot/agent/internal/netconfig/model"
	"github.com/ingot/ingot/internal/text/textfile"
)

const (
	keyfileDir    = "/etc/NetworkManager/system-connections"
	keyfilePrefix = keyfileDir + "/os-net-config-"
	keyfileSuffix = ".nmconnection"
)

// NetworkManager writes key files. Other profiles stay, and lose by priority.
//
// A device is one profile of its own name. Open vSwitch needs more: NAME+bridge
// for a bridge and NAME+port for each port, since no device name has a plus.
type NetworkManager struct{}

// Name implements Provider.
func (NetworkManager) Name() string { return "networkmanager" }

// Read implements Provider.
func (NetworkManager) Read(root string) (Files, error) {
	return load(root, keyfilePrefix+"*"+keyfileSuffix)
}

// Add implements Provider. Profiles of an earlier run that have left the configuration go.
func (p NetworkManager) Add(files Files, config *model.Config) error {
	addTables(files, config.Tables)
	addLinkNames(files, config)
	p.Remove(files, func(string) bool { return true })
	tables := tableIDs(files)
	for _, d := range config.Devices {
		profiles, err := profilesOf(d, tables)
		if err != nil {
			return fmt.Errorf("%s: %w", d.Name, err)
		}
		for _, profile := range profiles {
			// NetworkManager ignores a file that others can read.
			files.set(keyfilePrefix+profile.id+keyfileSuffix, profile.String(), 0o600)
		}
	}
	return nil
}

// Remove implements Provider.
func (NetworkManager) Remove(files Files, drop func(string) bool) {
	for _, id := range profileIDs(files) {
		if device, _, _ := strings.Cut(id, "+"); drop(device) {
			delete(files, keyfilePrefix+id+keyfileSuffix)
		}
	}
}

func profileIDs(files Files) []string {
	var ids []string
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if id, ok := strings.CutPrefix(path, keyfilePrefix); ok {
			ids = append(ids, strings.TrimSuffix(id, keyfileSuffix))
		}
	}
	return ids
}

func profileUUID(id string) string {
	return uuid.NewSHA1(uuid.NameSpaceOID, []byte("os-net-config/"+id)).String()
}

// ProfileCommand returns the command that takes a NetworkManager profile up or down.
func ProfileCommand(verb, uuid string) []string {
	return []string{"nmcli", "--wait", "90", "connection", verb, "uuid", uuid}
}

// Units implements Provider.
func (NetworkManager) Units(files Files) []Unit {
	units, idOf := stack{}, map[string]string{}
	var first, last []string
	for _, id := range profileIDs(files) {
		idOf[profileUUID(id)] = id
	}
	for _, id := range profileIDs(files) {
		file := files[keyfilePrefix+id+keyfileSuffix]
		values := keyfileValues(file.Data)
		units[id] = &Unit{Name: id, Settings: fmt.Sprint(values),
			Up: ProfileCommand("up", profileUUID(id)), Down: ProfileCommand("down", profileUUID(id))}
		if !strings.Contains(id, "+") {
			units[id].Link = id
		}
		units.on(id, values["[vlan]parent"])
		units.on(id, values["[infiniband]parent"])
		units.on(id, idOf[values["[connection]master"]])
		if values["[connection]type"] == "ovs-interface" {
			last = append(last, id) // may wait for DHCP, which needs the other ports
		} else {
			first = append(first, id)
		}
	}
	return units.ordered(append(first, last...))
}

func keyfileValues(data []byte) map[string]string {
	values, section := map[string]string{}, ""
	for _, line := range textfile.Lines(data) {
		if key, value, ok := strings.Cut(line.Text, "="); ok {
			values[section+key] = value
		} else {
			section = line.Text
		}
	}
	return values
}

// tableIDs maps the names of routing tables to numbers, which are all that NetworkManager takes.
func tableIDs(files Files) map[string]string {
	ids := map[string]string{}
	for _, line := range textfile.Lines([]byte(reservedTables + files.text(tablesFile))) {
		if words := strings.Fields(line.Text); len(words) > 1 {
			ids[words[1]] = words[0]
		}
	}
	return ids
}
