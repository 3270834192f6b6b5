// Package nics finds the host's network cards in sysfs and gives them their
// aliases: nic1, nic2 and so on, or the names in a mapping file.
package nics

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/agent/internal/netconfig/model"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Host is a view of the network cards.
type Host struct {
	dir string
	// inDPDK holds the cards that may have left sysfs, and must keep their numbers.
	inDPDK []model.Card
	// Aliases maps each alias to a real name.
	Aliases map[string]string
	// Warnings name the mappings that match no card.
	Warnings []string
}

// Scan reads dir, normally /sys/class/net. The mapping file's content may be empty.
func Scan(dir string, mappingFile []byte, inDPDK ...model.Card) (*Host, error) {
	var file struct {
		Mapping map[string]string `yaml:"interface_mapping"`
	}
	if err := yaml.Unmarshal(textfile.Clean(mappingFile), &file); err != nil {
		return nil, err
	}
	h := &Host{dir: dir, inDPDK: inDPDK, Aliases: map[string]string{}}
	cards := h.cards()
	for _, alias := range slices.Sorted(maps.Keys(file.Mapping)) {
		if err := h.addAlias(alias, strings.TrimSpace(file.Mapping[alias]), cards); err != nil {
			return nil, err
		}
	}
	active := slices.DeleteFunc(slices.Clone(cards), func(name string) bool { return !h.active(name) })
	for i, name := range active {
		alias := fmt.Sprintf("nic%d", i+1)
		if numbered.MatchString(name) {
			alias = name // renamed by an earlier --persist-mapping
		} else if slices.Contains(cards, alias) {
			continue
		}
		if _, taken := h.Aliases[alias]; !taken && !h.hasAlias(name) {
			h.Aliases[alias] = name
		}
	}
	return h, nil
}

var (
	numbered = regexp.MustCompile(`^nic\d+$`)
	digits   = regexp.MustCompile(`\d+`)
	embedded = regexp.MustCompile(`^(em|eth|eno)`)
)

func (h *Host) addAlias(alias, target string, cards []string) error {
	mac, _ := net.ParseMAC(target)
	i := slices.IndexFunc(cards, func(name string) bool {
		own, _ := h.MAC(name)
		return name == target || (mac != nil && own == mac.String())
	})
	if i < 0 && mac == nil {
		i = slices.Index(cards, alias) // renamed by an earlier --persist-mapping
	}
	switch {
	case i < 0:
		h.Warnings = append(h.Warnings, fmt.Sprintf("%q maps to %q, which is no network card here", alias, target))
	case h.hasAlias(cards[i]):
		return fmt.Errorf("%s is mapped twice; keep one alias", cards[i])
	case alias != cards[i] && slices.Contains(cards, alias) && h.active(alias):
		return fmt.Errorf("alias %q is the name of an active card; choose another", alias)
	default:
		h.Aliases[alias] = cards[i]
	}
	return nil
}

func (h *Host) hasAlias(name string) bool {
	return slices.Contains(slices.Collect(maps.Values(h.Aliases)), name)
}

// cards lists physical cards: on-board ones first, each group in natural order.
func (h *Host) cards() []string {
	entries, _ := os.ReadDir(h.dir)
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		if h.Exists(name+"/device") && !h.Exists(name+"/device/physfn") && h.read(name, "address") != "" {
			names = append(names, name)
		}
	}
	for _, card := range h.inDPDK {
		if !h.Exists(card.Name) {
			names = append(names, card.Name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(sortKey(a), sortKey(b)) })
	return names
}

func sortKey(name string) string {
	padded := digits.ReplaceAllStringFunc(name, func(number string) string { return fmt.Sprintf("\x00%016s", number) })
	if embedded.MatchString(name) {
		return "0" + padded
	}
	return "1" + padded
}

func (h *Host) active(name string) bool {
	_, taken := h.taken(name)
	return taken || h.read(name, "operstate") == "up"
}

func (h *Host) read(name, attribute string) string {
	data, _ := os.ReadFile(filepath.Join(h.dir, name, attribute))
	return strings.ToLower(strings.TrimSpace(string(data)))
}

// Exists reports whether the kernel has a device of that name.
func (h *Host) Exists(name string) bool {
	_, err := os.Stat(filepath.Join(h.dir, name))
	return err == nil
}

// Lookup returns the real name for an alias.
func (h *Host) Lookup(alias string) (string, bool) {
	name, ok := h.Aliases[alias]
	return name, ok
}

// MAC returns a card's own address, also while a bond has overwritten it.
func (h *Host) MAC(name string) (string, error) {
	card, _ := h.taken(name)
	mac, err := net.ParseMAC(cmp.Or(h.read(name, "bonding_slave/perm_hwaddr"), h.read(name, "address"), card.MAC))
	if err != nil {
		return "", fmt.Errorf("cannot read the MAC address of %s; os-net-config -i lists this host's cards", name)
	}
	return mac.String(), nil
}
