package provider

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/agent/internal/netconfig/model"
	"github.com/ingot/ingot/internal/text/textfile"
)

const (
	interfacesFile = "/etc/network/interfaces"
	plainLoopback  = "auto lo\niface lo inet loopback\n"
	stanzaMark     = "    # written by os-net-config\n"
)

// ENI is Debian's ifupdown. Devices go into the main file; their stanzas in
// sourced files, such as cloud-init's, are taken out, and all else stays.
type ENI struct{}

// Name implements Provider.
func (ENI) Name() string { return "eni" }

// Read implements Provider.
func (ENI) Read(root string) (Files, error) {
	files, err := load(root, interfacesFile)
	if err != nil {
		return nil, err
	}
	for queue := []string{interfacesFile}; len(queue) > 0; queue = queue[1:] {
		for _, s := range parseStanzas(files.text(queue[0])) {
			added, err := loadSourced(files, root, filepath.Dir(queue[0]), s)
			if err != nil {
				return nil, err
			}
			queue = append(queue, added...)
		}
	}
	return files, nil
}

var runPartsName = regexp.MustCompile(`^[\w-]+$`)

func loadSourced(files Files, root, dir string, s stanza) ([]string, error) {
	if len(s.head) < 2 || !strings.HasPrefix(s.head[0], "source") {
		return nil, nil
	}
	pattern := s.head[1]
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(dir, pattern)
	}
	if s.head[0] == "source" {
		return files.addMatches(root, pattern)
	}
	added, err := files.addMatches(root, pattern+"/*")
	return slices.DeleteFunc(added, func(path string) bool {
		skipped := !runPartsName.MatchString(filepath.Base(path))
		if skipped {
			delete(files, path)
		}
		return skipped
	}), err
}

// Add implements Provider. Devices that an earlier run wrote and that have
// left the configuration go too.
func (p ENI) Add(files Files, config *model.Config) error {
	addTables(files, config.Tables)
	addLinkNames(files, config)
	if _, exists := files[interfacesFile]; !exists {
		files.set(interfacesFile, plainLoopback, 0o644)
	}
	ours := map[string]bool{}
	for _, s := range parseStanzas(files.text(interfacesFile)) {
		if strings.Contains(s.text, stanzaMark) {
			ours[s.device()] = true
		}
	}
	p.Remove(files, func(device string) bool { return ours[device] || config.Find(device) != nil })
	texts := map[string]string{}
	var all string
	for _, d := range config.Devices {
		if inDPDKBond(d) {
			continue
		}
		stanzas, err := eniText(d)
		if err != nil {
			return err
		}
		texts[d.Name], all = stanzas, all+stanzas
	}
	// At boot ifupdown goes in file order.
	text := strings.TrimRight(files.text(interfacesFile), "\n") + "\n"
	if ours[model.Loopback] && config.Find(model.Loopback) == nil {
		// With no stanza, it would be stopped and never started.
		text += "\n" + plainLoopback
	}
	for _, unit := range p.Units(Files{interfacesFile: {Data: []byte(all)}}) {
		text += "\n" + texts[unit.Name]
	}
	files.set(interfacesFile, text, 0o644)
	return nil
}

// eniPackages names the package that teaches ifupdown each kind of device, and its hook.
var eniPackages = map[model.Kind]struct{ name, hook string }{
	model.VLAN:        {"vlan", "vlan"},
	model.LinuxBond:   {"ifenslave", "ifenslave"},
	model.LinuxBridge: {"bridge-utils", "bridge"},
	model.OVSBridge:   {"openvswitch-switch", "openvswitch"},
}

// CheckHooks finds missing packages. ifup ignores the options that no hook
// reads, and can report success without having made the device.
func (ENI) CheckHooks(root string, config *model.Config) error {
	if _, err := os.Stat(filepath.Join(root, "/usr/share/ifupdown2")); err == nil {
		return nil // it has them built in
	}
	for _, d := range config.Devices {
		needed, ok := eniPackages[d.Kind]
		if !ok || (d.Kind == model.VLAN && d.Base == "") {
			continue
		}
		if _, err := os.Stat(filepath.Join(root, "/etc/network/if-pre-up.d", needed.hook)); err != nil {
			return fmt.Errorf("ifupdown cannot make %s; install the package %s", d.Name, needed.name)
		}
	}
	return nil
}

// Remove implements Provider.
func (ENI) Remove(files Files, drop func(string) bool) {
	for _, path := range eniPaths(files) {
		var text strings.Builder
		for _, s := range parseStanzas(files.text(path)) {
			text.WriteString(s.without(drop))
		}
		files.set(path, text.String(), 0o644)
	}
}

func eniPaths(files Files) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(path string) bool {
		return path == tablesFile || path == SRIOVFile || path == DPDKFile || strings.HasSuffix(path, ".link")
	})
}

// Units implements Provider.
func (ENI) Units(files Files) []Unit {
	units := stack{}
	var names []string
	options := map[string]map[string]string{}
	for _, path := range eniPaths(files) {
		for _, s := range parseStanzas(files.text(path)) {
			name := s.device()
			if name == "" {
				continue
			}
			if units[name] == nil {
				// --force also clears the state that a killed ifup left behind.
				units[name] = &Unit{Name: name, Link: name, Up: []string{"ifup", name},
					Down: []string{"ifdown", "--force", "--ignore-errors", name}}
				names, options[name] = append(names, name), map[string]string{}
			}
			for _, line := range textfile.Lines([]byte(s.text)) {
				words := strings.Fields(line.Text)
				units[name].Settings += strings.Join(words, " ") + "\n"
				options[name][strings.ReplaceAll(words[0], "_", "-")] = strings.Join(words[1:], " ")
			}
		}
	}
	for _, name := range names {
		eniRelate(units, name, options)
	}
	return units.ordered(names)
}

func eniRelate(units stack, name string, options map[string]map[string]string) {
	base := func(name string) string { return cmp.Or(options[name]["vlan-raw-device"], vlanBase(name)) }
	own := options[name]
	units.on(name, base(name))
	units.on(name, own["ovs-bridge"])
	units.member(name, own["bond-master"])
	for member := range strings.FieldsSeq(own["bond-slaves"] + " " + own["bridge-ports"] + " " + own["ovs-bonds"]) {
		units.member(member, name)
		if base(member) != "" || options[member]["bond-slaves"] != "" {
			// Stopping a bond or VLAN deletes it, and only its master can take it in again.
			units.with(name, member)
		}
	}
}
