// Package schema holds the JSON Schemas of the files that users write. They are
// draft 7, which every editor reads, and refuse the unknown keys of which the
// parsers only warn.
package schema

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/cmd/internal/imagelist"
	"github.com/ingot/ingot/internal/text/suggest"
)

//go:embed *.json
var files embed.FS

// Names lists the schemas.
func Names() []string {
	var names []string
	entries, _ := files.ReadDir(".") // An embedded folder is always there.
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".json"))
	}
	return names
}

// optionsPlace is the member of images.json that stands for the options.
const optionsPlace = `"OPTIONS": false`

// Text returns a schema. That of images gets a key for each of the options.
func Text(name string, options []imagelist.Option) ([]byte, error) {
	if !slices.Contains(Names(), name) {
		return nil, fmt.Errorf("there is no schema %q: %s", name, suggest.Hint(name, Names()))
	}
	source, _ := files.ReadFile(name + ".json")
	properties := map[string]property{}
	for _, option := range options {
		properties[option.Key] = propertyOf(option)
	}
	object, err := json.Marshal(properties)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = json.Indent(&text, bytes.Replace(source, []byte(optionsPlace), object[1:len(object)-1], 1), "", "  ")
	return text.Bytes(), err
}

// property is as much of JSON Schema as an option needs.
type property struct {
	Description string     `json:"description,omitempty"`
	Ref         string     `json:"$ref,omitempty"`
	AllOf       []property `json:"allOf,omitempty"`
	Pattern     string     `json:"pattern,omitempty"`
	Examples    []string   `json:"examples,omitempty"`
	Items       *property  `json:"items,omitempty"`
}

var definitions = map[imagelist.Kind]string{
	imagelist.Text: "text", imagelist.Number: "number", imagelist.Switch: "switch", imagelist.Count: "count",
	imagelist.List: "list", imagelist.Repeated: "list", imagelist.Pairs: "pairs",
}

func propertyOf(option imagelist.Option) property {
	// Draft 7 ignores whatever stands beside a $ref.
	p := property{Description: option.Usage, AllOf: []property{{Ref: "#/definitions/" + definitions[option.Kind]}}}
	if option.Choices != nil {
		var quoted []string
		for _, choice := range option.Choices {
			quoted = append(quoted, regexp.QuoteMeta(choice))
		}
		p.Pattern, p.Examples = fmt.Sprintf("^(%s)( *, *(%[1]s))*$", strings.Join(quoted, "|")), option.Choices
		if option.Kind == imagelist.List {
			p.Items = &property{Pattern: p.Pattern, Examples: p.Examples}
		}
	}
	return p
}
