package layout

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/text/suggest"
)

// maxMappings stops aliases that refer to themselves, or multiply.
const maxMappings = 5000

// mapping is a YAML map whose keys are taken one by one, so that those left
// over can be reported.
type mapping struct {
	Node
	parser *parser
	kind   string
	base   string
	values map[string]*yaml.Node
	order  []string
	known  []string
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func (p *parser) mapping(kind string, n *yaml.Node) *mapping {
	m := &mapping{Node: Node{Name: kind, Line: n.Line}, parser: p, kind: kind, values: map[string]*yaml.Node{}}
	m.load(n)
	return m
}

func (m *mapping) load(n *yaml.Node) {
	n = resolve(n)
	if m.parser.mappings++; m.parser.mappings > maxMappings || isNull(n) {
		return
	}
	if n.Kind != yaml.MappingNode {
		m.fail("", "expected lines of `key: value` here; check the indentation")
		return
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Tag == "!!merge" {
			m.merge(resolve(pair[1]))
		}
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Tag == "!!merge" {
			continue
		}
		key := pair[0].Value
		if m.values[key] == nil {
			m.order = append(m.order, key)
		}
		m.values[key] = resolve(pair[1])
	}
}

func (m *mapping) merge(n *yaml.Node) {
	if n.Kind != yaml.SequenceNode {
		m.load(n)
		return
	}
	for _, source := range slices.Backward(n.Content) {
		m.load(source)
	}
}

// at is the place of a key, or of the whole node if it lacks the key.
func (m *mapping) at(key string) Node {
	if value := m.values[key]; value != nil {
		return Node{Name: m.Name, Line: value.Line}
	}
	return m.Node
}

func (m *mapping) fail(key, format string, args ...any) {
	m.parser.fail(m.at(key), format, args...)
}

func (m *mapping) warn(key, format string, args ...any) {
	l := m.parser.layout
	l.Warnings = append(l.Warnings, l.errorAt(m.at(key), format, args...).Error())
}

// value returns nil for a key that is absent or null.
func (m *mapping) value(key string) *yaml.Node {
	m.known = append(m.known, key)
	if value := m.values[key]; value != nil && !isNull(value) {
		return value
	}
	return nil
}

func (m *mapping) text(key, fallback string) string {
	value := m.value(key)
	if value == nil {
		return fallback
	}
	if value.Kind != yaml.ScalarNode {
		m.fail(key, "%s holds a list or map; give it a single value", key)
		return fallback
	}
	return value.Value
}

func (m *mapping) required(key, example string) string {
	if value := m.value(key); value == nil || value.Kind == yaml.ScalarNode && value.Value == "" {
		m.fail(key, "%s is missing; add a line such as `%s: %s`", key, key, example)
	}
	return m.text(key, "")
}

func (m *mapping) number(key string, fallback int) int {
	text := m.text(key, strconv.Itoa(fallback))
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		m.fail(key, "%s is %q; give a whole number such as %d", key, text, fallback)
		return fallback
	}
	return n
}

// list takes a single value for a list of one.
func (m *mapping) list(key string) []*yaml.Node {
	switch value := m.value(key); {
	case value == nil:
		return nil
	case value.Kind == yaml.SequenceNode:
		return value.Content
	default:
		return []*yaml.Node{value}
	}
}

func (m *mapping) texts(key string) []string {
	var texts []string
	for _, item := range m.list(key) {
		if item = resolve(item); item.Kind != yaml.ScalarNode {
			m.fail(key, "%s holds a list or map; give it plain words", key)
			continue
		}
		texts = append(texts, item.Value)
	}
	return texts
}

// entries returns the named maps in a list that may not be empty.
func (m *mapping) entries(key, kind string) []*mapping {
	items := m.list(key)
	if len(items) == 0 {
		m.fail(key, "%s is missing or empty; list at least one %s under it", key, kind)
	}
	var entries []*mapping
	for _, item := range items {
		entry := m.parser.mapping(kind, item)
		entry.Name = cmp.Or(entry.required("name", "root"), kind)
		entries = append(entries, entry)
	}
	return entries
}

func (m *mapping) warnOfUnknownKeys() {
	for _, key := range m.order {
		if !slices.Contains(m.known, key) {
			m.warn(key, "unknown key %q is ignored; %s", key, suggest.Hint(key, slices.Compact(slices.Sorted(slices.Values(m.known)))))
		}
	}
}

func sortedKeys[K ~string, V any](table map[K]V) []string {
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(table)) {
		keys = append(keys, string(key))
	}
	return keys
}
