// Package pkglist reads package-installs.yaml and package-installs.json.
//
// Parsing needs only the file, so it happens while a build is planned. Which
// entries apply depends on variables that environment.d sets, so [Squash] runs
// later, as a hook.
package pkglist

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/text/suggest"
	"github.com/ingot/ingot/internal/text/textfile"
	"github.com/ingot/ingot/internal/text/yamldoc"
)

// Files are the names an element may give its list. Both count.
var Files = []string{"package-installs.json", "package-installs.yaml"}

// Phases are those in which packages are installed, in their order.
var Phases = []string{"pre-install.d", "install.d", "post-install.d"}

var (
	keys      = []string{"phase", "uninstall", "build-only", "installtype", "arch", "not-arch", "when", "dib_python_version"}
	condition = regexp.MustCompile(`^(\w+)\s*(!?=)\s*(.*)`)
)

// Entry is one thing to do with a package, and when to do it.
type Entry struct {
	Package string
	Phase   string
	// Install and Uninstall are both set for a build-only package.
	Install, Uninstall bool

	InstallType   string
	Arch, NotArch []string
	PythonVersion string
	When          []Condition
}

// Condition compares a variable with a value.
type Condition struct {
	Variable, Value string
	Equal           bool
	// At is the file and line, for messages.
	At string
}

func (c Condition) String() string {
	if c.Equal {
		return c.Variable + " = " + c.Value
	}
	return c.Variable + " != " + c.Value
}

// Parse reads a list in either form. file names it in messages.
func Parse(file string, data []byte) (entries []Entry, warnings []string, err error) {
	doc := yamldoc.Parse(file, data)
	for _, pair := range doc.Pairs(doc.Root, `one "package:" on each line, with the colon and without a dash`) {
		variants := yamldoc.Items(pair.Value)
		if isEmpty(pair.Value) {
			variants = []*yaml.Node{{Kind: yaml.MappingNode}}
		}
		for _, options := range variants {
			entries = append(entries, parseEntry(doc, pair.Key.Value, options))
		}
	}
	return entries, doc.Warnings, doc.Err()
}

// isEmpty covers what Python takes for false, which means "no options".
func isEmpty(node *yaml.Node) bool {
	if node.Kind != yaml.ScalarNode {
		return len(node.Content) == 0
	}
	return slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(node.Value))
}

func parseEntry(doc *yamldoc.Doc, name string, options *yaml.Node) Entry {
	entry := Entry{Package: name, Phase: "install.d"}
	present := map[string]bool{}
	for _, option := range doc.Pairs(options, "nothing after \""+name+":\", or options such as \"phase: install.d\" below it") {
		entry.setOption(doc, option)
		present[option.Key.Value] = true
	}
	entry.Install = present["build-only"] || !present["uninstall"]
	entry.Uninstall = present["build-only"] || present["uninstall"]
	if len(entry.Arch) > 0 && len(entry.NotArch) > 0 {
		doc.Fail(options, "%s has both arch and not-arch: keep one", name)
	}
	return entry
}

func (e *Entry) setOption(doc *yamldoc.Doc, option yamldoc.Pair) {
	key, value := option.Key.Value, option.Value
	switch key {
	case "phase":
		if e.Phase = doc.Text(key, value); !slices.Contains(Phases, e.Phase) {
			doc.Warn(value, "%s is ignored, since packages are not installed in phase %q: %s", e.Package, e.Phase, suggest.Hint(e.Phase, Phases))
		}
	case "uninstall", "build-only":
		if value.Value != "" && isEmpty(value) {
			doc.Warn(value, "%s is removed despite \"%s: %s\": delete the key to keep it", e.Package, key, value.Value)
		}
	case "installtype":
		e.InstallType = doc.Text(key, value)
	case "arch":
		e.Arch = parseArches(doc, option)
	case "not-arch":
		e.NotArch = parseArches(doc, option)
	case "dib_python_version":
		e.PythonVersion = doc.Text(key, value)
	case "when":
		e.When = parseConditions(doc, value)
	default:
		doc.Warn(option.Key, "unknown key %q under %s is ignored: %s", key, e.Package, suggest.Hint(key, keys))
	}
}

func parseArches(doc *yamldoc.Doc, option yamldoc.Pair) []string {
	var arches []string
	for _, item := range yamldoc.Items(option.Value) {
		arches = append(arches, textfile.Items(doc.Text(option.Key.Value, item))...)
	}
	return arches
}

func parseConditions(doc *yamldoc.Doc, node *yaml.Node) []Condition {
	if yamldoc.IsNull(node) {
		return nil
	}
	var conditions []Condition
	for _, item := range yamldoc.Items(node) {
		match := condition.FindStringSubmatch(item.Value)
		if match == nil {
			doc.Fail(item, `when must be "VARIABLE = value" or "VARIABLE != value", not %q`, item.Value)
			continue
		}
		if strings.HasPrefix(match[3], "=") {
			doc.Warn(item, "%s is compared with %q: write = in place of ==", match[1], match[3])
		}
		conditions = append(conditions, Condition{Variable: match[1], Equal: match[2] == "=", Value: match[3], At: doc.At(item)})
	}
	return conditions
}
