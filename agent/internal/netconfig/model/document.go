package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/text/textfile"
)

// Document is a configuration file before names are mapped and values checked.
type Document struct {
	Network  Section   `yaml:"network_config"`
	Fallback Section   `yaml:"fallback_config"`
	Minimum  Section   `yaml:"minimum_config"`
	Remove   []Removal `yaml:"remove_config"`
}

// Section is a list of entries.
type Section []entry

// Removal names a device whose configuration is to be deleted.
type Removal struct {
	Name string `yaml:"remove_name"`
}

// Parse reads YAML or JSON.
func Parse(data []byte) (*Document, error) {
	var document Document
	data = textfile.Clean(data)
	err := yaml.Unmarshal(data, &document)
	switch {
	case err == nil:
		return &document, nil
	case bytes.Contains(data, []byte("\u00a0")):
		return nil, fmt.Errorf("%w (the file has no-break spaces; use plain ones)", err)
	case bytes.Contains(data, []byte("\n\t")) && !json.Valid(data):
		return nil, fmt.Errorf("%w (indent YAML with spaces, not tabs)", err)
	}
	return nil, err
}

type unknownKeys map[string]yaml.Node

type entry struct {
	Type         string         `yaml:"type"`
	Name         string         `yaml:"name"`
	Members      []entry        `yaml:"members"`
	Primary      boolean        `yaml:"primary"`
	Device       string         `yaml:"device"`
	VLANID       number         `yaml:"vlan_id"`
	TableID      number         `yaml:"table_id"`
	DHCP         boolean        `yaml:"use_dhcp"`
	DHCPv6       boolean        `yaml:"use_dhcpv6"`
	DefaultRoute *boolean       `yaml:"defroute"`
	OnBoot       *boolean       `yaml:"onboot"`
	Hotplug      boolean        `yaml:"hotplug"`
	NMControlled boolean        `yaml:"nm_controlled"`
	MTU          number         `yaml:"mtu"`
	LinkDelay    number         `yaml:"linkdelay"`
	Addresses    []addressEntry `yaml:"addresses"`
	Routes       []routeEntry   `yaml:"routes"`
	Rules        []ruleEntry    `yaml:"rules"`
	DNS          oneOrMany      `yaml:"dns_servers"`
	Domain       oneOrMany      `yaml:"domain"`
	DHClientArgs string         `yaml:"dhclient_args"`
	Ethtool      string         `yaml:"ethtool_opts"`
	BondOptions  string         `yaml:"bonding_options"`
	OVSOptions   string         `yaml:"ovs_options"`
	OVSExtra     oneOrMany      `yaml:"ovs_extra"`
	FailMode     *string        `yaml:"ovs_fail_mode"`
	cardEntry    `yaml:",inline"`
	Unknown      unknownKeys `yaml:",inline"`
}

func (e entry) kind() Kind { return Kind(strings.ToLower(strings.TrimSpace(e.Type))) }

type addressEntry struct {
	Prefix  string      `yaml:"ip_netmask"`
	Unknown unknownKeys `yaml:",inline"`
}

type routeEntry struct {
	NextHop     string      `yaml:"next_hop"`
	Nexthop     string      `yaml:"nexthop"`
	Prefix      string      `yaml:"ip_netmask"`
	Destination string      `yaml:"destination"`
	Default     boolean     `yaml:"default"`
	Table       string      `yaml:"table"`
	Metric      *number     `yaml:"metric"`
	Options     string      `yaml:"route_options"`
	Unknown     unknownKeys `yaml:",inline"`
}

type ruleEntry struct {
	Rule    string      `yaml:"rule"`
	Comment string      `yaml:"comment"`
	Unknown unknownKeys `yaml:",inline"`
}

// Heat parameters often arrive as strings, so booleans and numbers may be quoted.
type (
	boolean   bool
	number    uint32
	oneOrMany []string
)

func (b *boolean) UnmarshalYAML(node *yaml.Node) error {
	switch strings.ToLower(strings.TrimSpace(node.Value)) {
	case "1", "t", "true", "on", "y", "yes":
		*b = true
	case "0", "f", "false", "off", "n", "no", "":
		*b = false
	default:
		return fmt.Errorf("line %d: %q is neither true nor false", node.Line, node.Value)
	}
	return nil
}

func (b *boolean) orTrue() bool { return b == nil || bool(*b) }

func (n *number) UnmarshalYAML(node *yaml.Node) error {
	text := strings.TrimSpace(node.Value)
	if text == "" && node.Kind == yaml.ScalarNode {
		return nil
	}
	value, err := strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, 32)
	if err != nil {
		return fmt.Errorf("line %d: %q is not a whole number", node.Line, node.Value)
	}
	*n = number(value)
	return nil
}

func (l *oneOrMany) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(l))
	}
	if node.Value != "" {
		*l = []string{node.Value}
	}
	return nil
}
