// Package hardware looks after what a network service cannot: SR-IOV's virtual
// functions, and the drivers of the cards that DPDK takes from the kernel.
//
// The wanted state is in the Python tool's two files. They travel with a
// provider's files, so a change to them is recorded and rolled back with those.
package hardware

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/agent/internal/netconfig/model"
	"github.com/ingot/ingot/agent/internal/netconfig/provider"
)

// function is an item of provider.SRIOVFile: a card, or one of its virtual functions.
type function struct {
	Type    string `yaml:"device_type"`
	Name    string `yaml:"name"`
	PCI     string `yaml:"pci_address,omitempty"`
	Promisc string `yaml:"promisc,omitempty"`

	Count     *int   `yaml:"numvfs,omitempty"`
	Autoprobe *bool  `yaml:"drivers_autoprobe,omitempty"`
	LinkMode  string `yaml:"link_mode,omitempty"`
	VDPA      *bool  `yaml:"vdpa,omitempty"`
	CardMAC   string `yaml:"mac_address,omitempty"`

	Place      place  `yaml:"device,omitempty"`
	VLANID     int    `yaml:"vlan_id,omitempty"`
	QoS        int    `yaml:"qos,omitempty"`
	MinRate    int    `yaml:"min_tx_rate,omitempty"`
	MaxRate    int    `yaml:"max_tx_rate,omitempty"`
	Spoofcheck string `yaml:"spoofcheck,omitempty"`
	Trust      string `yaml:"trust,omitempty"`
	State      string `yaml:"state,omitempty"`
	Address    string `yaml:"macaddr,omitempty"`
	Driver     string `yaml:"driver,omitempty"`
}

type place struct {
	PF string `yaml:"name"`
	ID int    `yaml:"vfid"`
}

const physical, virtual = "pf", "vf"

func (f function) isSame(other function) bool {
	return f.Type == other.Type && f.Place == other.Place && (f.Type == virtual || f.Name == other.Name)
}

// binding is an item of provider.DPDKFile.
type binding struct {
	Name   string `yaml:"name"`
	PCI    string `yaml:"pci_address"`
	MAC    string `yaml:"mac_address"`
	Driver string `yaml:"driver"`
}

// State is how the cards are to be set up.
type State struct {
	functions []function
	bindings  []binding
}

// Read finds the state among a provider's files.
func Read(files provider.Files) (s State, err error) {
	read := func(path string, into any) error {
		if err := yaml.Unmarshal(files[path].Data, into); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	}
	err = errors.Join(read(provider.SRIOVFile, &s.functions), read(provider.DPDKFile, &s.bindings))
	return s, err
}

// TakenCards returns the cards, other than virtual functions, that DPDK has.
func (s State) TakenCards() (cards []model.Card) {
	for _, b := range s.bindings {
		if !slices.ContainsFunc(s.functions, func(f function) bool { return f.Type == virtual && f.PCI == b.PCI }) {
			cards = append(cards, model.Card{Name: b.Name, PCI: b.PCI, MAC: b.MAC})
		}
	}
	return cards
}

// Edit records the configuration's cards in files, and forgets the others for
// which drop is true. Either may be nil.
func Edit(files provider.Files, config *model.Config, drop func(device string) bool) error {
	before, err := Read(files)
	if err != nil {
		return err
	}
	config = cmp.Or(config, &model.Config{})
	goes := func(name, pci string) bool {
		named := slices.ContainsFunc(config.Cards(), func(d *model.Device) bool { return d.Name == name || pci != "" && d.Hardware.PCI == pci })
		return named || drop != nil && drop(name)
	}
	after := State{
		functions: slices.DeleteFunc(slices.Clone(before.functions), func(f function) bool { return goes(f.Name, f.PCI) }),
		bindings:  slices.DeleteFunc(slices.Clone(before.bindings), func(b binding) bool { return goes(b.Name, b.PCI) }),
	}
	after.add(config)
	return errors.Join(write(files, provider.SRIOVFile, before.functions, after.functions), write(files, provider.DPDKFile, before.bindings, after.bindings))
}

func (s *State) add(config *model.Config) {
	drivers := map[*model.Device]string{}
	for _, port := range config.DPDKPorts {
		card := port.DPDK.Card
		if drivers[card] = port.DPDK.Driver; card.VF == nil && !port.DPDK.KeepsKernelDevice() {
			s.bindings = append(s.bindings, binding{card.Name, card.Hardware.PCI, card.Hardware.MAC, port.DPDK.Driver})
		}
	}
	for _, d := range config.Cards() {
		if pf := d.PF; pf != nil {
			s.functions = append(s.functions, function{Type: physical, Name: d.Name, PCI: pf.PCI, CardMAC: pf.MAC,
				Promisc: pf.Promisc, Count: &pf.Count, Autoprobe: &pf.Autoprobe, LinkMode: "legacy", VDPA: new(bool)})
		} else if vf := d.VF; vf != nil {
			s.functions = append(s.functions, function{Type: virtual, Name: d.Name, PCI: vf.PCI, Place: place{vf.PF, vf.ID},
				Promisc: vf.Promisc, VLANID: vf.VLANID, QoS: vf.QoS, MinRate: vf.MinRate, MaxRate: vf.MaxRate,
				Spoofcheck: vf.Spoofcheck, Trust: vf.Trust, State: vf.State, Address: vf.Address, Driver: drivers[d]})
		}
	}
}

// write leaves a file alone if it says the same, in whatever order.
func write[T any](files provider.Files, path string, before, after []T) error {
	isNew := func(item T) bool {
		return !slices.ContainsFunc(before, func(old T) bool { return reflect.DeepEqual(old, item) })
	}
	if len(before) == len(after) && !slices.ContainsFunc(after, isNew) {
		return nil
	}
	text, err := yaml.Marshal(after)
	files[path] = provider.File{Data: text, Mode: 0o644}
	return err
}
