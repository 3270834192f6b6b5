// Package yamldoc walks the YAML files in elements as PyYAML reads them, and
// collects what is wrong with one by file and line.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/text/textfile"
)

// hiddenCauses are mistakes that the parser's own message does not name.
var hiddenCauses = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`(?m)^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile("(?m)^```"), "remove the lines of ```"},
}

// pastedSpace is a no-break space where YAML's syntax needs a plain one.
var pastedSpace = regexp.MustCompile(`(?m)^ *(- +)?([\w.+-]+:|-)?\x{a0}`)

// Doc is one file and the findings about it.
type Doc struct {
	// Root is null if the file is empty or is not YAML.
	Root     *yaml.Node
	Warnings []string

	file string
	errs []error
	// pasted may explain errs. Alone it is no mistake, since it can lie in a text.
	pasted error
}

// Parse reads data, which messages will call file. Syntax errors go to [Doc.Err].
func Parse(file string, data []byte) *Doc {
	doc := &Doc{file: file, Root: &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}}
	var document yaml.Node
	data = textfile.Clean(data)
	if at := pastedSpace.FindIndex(data); at != nil {
		line := 1 + bytes.Count(data[:at[0]], []byte("\n"))
		doc.pasted = fmt.Errorf("%s:%d: this line has a no-break space, as text copied from a web page does; type a plain one", file, line)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		reason := strings.TrimPrefix(err.Error(), "yaml: ")
		for _, cause := range hiddenCauses {
			if cause.pattern.Match(data) {
				reason += "; " + cause.advice
			}
		}
		doc.errs = append(doc.errs, fmt.Errorf("%s: not valid YAML: %s", file, reason))
	} else if len(document.Content) > 0 {
		doc.Root = document.Content[0]
		doc.refuseMore(decoder)
	}
	return doc
}

// refuseMore keeps what follows a "---" from being dropped in silence.
func (d *Doc) refuseMore(decoder *yaml.Decoder) {
	for {
		var next yaml.Node
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			d.errs = append(d.errs, fmt.Errorf("%s: not valid YAML: %s", d.file, strings.TrimPrefix(err.Error(), "yaml: ")))
			return
		} else if len(next.Content) > 0 && !IsNull(next.Content[0]) {
			d.Fail(next.Content[0], `a second YAML document starts here; remove the "---" before it`)
			return
		}
	}
}

// At returns "file:line" for a node.
func (d *Doc) At(node *yaml.Node) string {
	return fmt.Sprintf("%s:%d", d.file, node.Line)
}

// Fail records a mistake that makes the file unusable.
func (d *Doc) Fail(node *yaml.Node, format string, args ...any) {
	d.errs = append(d.errs, fmt.Errorf("%s: %s", d.At(node), fmt.Sprintf(format, args...)))
}

// Warn records a likely mistake.
func (d *Doc) Warn(node *yaml.Node, format string, args ...any) {
	d.Warnings = append(d.Warnings, d.At(node)+": "+fmt.Sprintf(format, args...))
}

// Err joins every recorded mistake.
func (d *Doc) Err() error {
	if len(d.errs) == 0 {
		return nil
	}
	return errors.Join(append(slices.Clip(d.errs), d.pasted)...)
}

// Pair is one key of a mapping. Neither node is an alias.
type Pair struct {
	Key, Value *yaml.Node
}

// Pairs lists a mapping in order, with "<<" merges applied. Of a repeated key
// the last counts. Null is an empty mapping; anything else fails with expected.
func (d *Doc) Pairs(node *yaml.Node, expected string) []Pair {
	return d.pairs(node, expected, map[*yaml.Node]bool{})
}

func (d *Doc) pairs(node *yaml.Node, expected string, merged map[*yaml.Node]bool) []Pair {
	if IsNull(node) || merged[node] {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		d.Fail(node, "expected %s", expected)
		return nil
	}
	merged[node] = true
	var own, inherited []Pair
	index := map[string]int{}
	for nodes := range slices.Chunk(node.Content, 2) {
		pair := Pair{Key: resolve(nodes[0]), Value: resolve(nodes[1])}
		if pair.Key.Kind != yaml.ScalarNode {
			d.Fail(pair.Key, "expected %s", expected)
		} else if pair.Key.Tag == "!!merge" {
			for _, source := range Items(pair.Value) {
				inherited = append(inherited, d.pairs(source, expected, merged)...)
			}
		} else if at, repeated := index[pair.Key.Value]; repeated {
			if !IsNull(own[at].Value) || !IsNull(pair.Value) {
				d.Warn(pair.Key, "%s is repeated, so line %d is ignored", pair.Key.Value, own[at].Key.Line)
			}
			own[at] = pair
		} else {
			index[pair.Key.Value] = len(own)
			own = append(own, pair)
		}
	}
	for _, pair := range inherited {
		if _, overridden := index[pair.Key.Value]; !overridden {
			index[pair.Key.Value] = len(own)
			own = append(own, pair)
		}
	}
	return own
}

// Text returns a value as it was typed, and "" for null.
func (d *Doc) Text(key string, node *yaml.Node) string {
	if node.Kind != yaml.ScalarNode {
		d.Fail(node, "%s must be a single value", key)
	}
	if IsNull(node) {
		return ""
	}
	return node.Value
}

// Items returns the members of a list, or else the node itself.
func Items(node *yaml.Node) []*yaml.Node {
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	items := make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		items[i] = resolve(item)
	}
	return items
}

// IsNull reports whether a value is null or left out.
func IsNull(node *yaml.Node) bool {
	return node.Tag == "!!null"
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
