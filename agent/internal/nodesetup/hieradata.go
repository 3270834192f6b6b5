package nodesetup

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/agent/internal/atomicfile"
	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/internal/template/pyjson"
	"github.com/ingot/ingot/internal/text/textfile"
)

const (
	hieraDataDir = "/etc/puppet/hieradata"
	hieraConfig  = `---
:backends:
  - json
  - yaml
:json:
  :datadir: ` + hieraDataDir + `
:yaml:
  :datadir: ` + hieraDataDir + `
:hierarchy:
`
)

func (n node) hieradata() error {
	datafiles, err := n.members("hiera", "datafiles")
	if err != nil {
		return err
	}
	texts := map[string]string{}
	for _, file := range datafiles {
		if err := metadata.CheckName(file.Key); err != nil {
			return fmt.Errorf("hiera.datafiles: %w", err)
		}
		if texts[n.path(hieraDataDir, file.Key+".yaml")], err = n.datafile(file.Key); err != nil {
			return err
		}
	}
	// Without a hierarchy here, the file belongs to the hiera hook.
	if levels := n.metadata.Get("hiera", "hierarchy").Items(); len(levels) > 0 {
		text := hieraConfig
		for _, level := range levels {
			text += "  - " + yamlValue(level) + "\n"
		}
		texts[n.path("/etc/puppet/hiera.yaml")] = text
	}
	if len(texts) == 0 {
		return nil
	}
	if err := atomicfile.MkdirAll(n.path("/etc/puppet"), 0o755); err != nil {
		return err
	}
	if err := atomicfile.MkdirAll(n.path(hieraDataDir), 0o700); err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		if err := write(path, texts[path], 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (n node) datafile(name string) (string, error) {
	mapped, err := n.members("hiera", "datafiles", name, "mapped_data")
	if err != nil {
		return "", err
	}
	references, err := n.members("hiera", "datafiles", name, "oac_data")
	if err != nil {
		return "", err
	}
	for _, reference := range references {
		value, _ := metadata.Lookup(n.metadata, reference.Value.Text())
		mapped = append(mapped, pyjson.Member{Key: reference.Key, Value: value})
	}
	raw := textfile.Clean([]byte(n.metadata.Get("hiera", "datafiles", name, "raw_data").Text()))
	text := strings.TrimRight(string(raw), "\n") + "\n"
	for _, member := range mapped {
		key := member.Key
		if !plainKey.MatchString(key) {
			key = yamlJSON(pyjson.NewString(key))
		}
		text += key + ": " + yamlValue(member.Value) + "\n"
	}
	return text, nil
}

var (
	plainKey = regexp.MustCompile(`^\w([\w:./-]*\w)?$`)
	// A match is an escaped backslash, or a pair of escapes for one character.
	surrogatePair = regexp.MustCompile(`\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w`)
)

// yamlValue leaves a one-line string unquoted, since templates pass lists and
// numbers that way. A string that YAML would refuse or cut short is quoted.
func yamlValue(value pyjson.Value) string {
	text := strings.TrimRight(value.Text(), "\n")
	if value.Kind() == pyjson.String && (text == "" || readsWhole(text)) {
		return text
	}
	return yamlJSON(value)
}

func readsWhole(text string) bool {
	var document yaml.Node
	if strings.ContainsAny(text, "\n\r\u0085\u2028\u2029") || yaml.Unmarshal([]byte("key: "+text), &document) != nil {
		return false
	}
	switch node := document.Content[0].Content[1]; node.Style {
	case 0:
		return node.Value == text
	case yaml.FlowStyle, yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle:
		return node.Anchor == "" && node.LineComment == ""
	}
	return false
}

// yamlJSON prints JSON without the surrogate escapes that YAML lacks.
func yamlJSON(value pyjson.Value) string {
	return surrogatePair.ReplaceAllStringFunc(value.JSON(), func(escape string) string {
		var character string
		if escape == `\\` || json.Unmarshal([]byte(`"`+escape+`"`), &character) != nil {
			return escape
		}
		return character
	})
}
