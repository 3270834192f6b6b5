package enroll

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/text/secret"
	"github.com/ingot/ingot/internal/text/shellquote"
)

//go:embed install.sh
var installScript string

// settings are the keys of a collector's section, which differ between releases of Heat.
type settings map[string]setting

// setting is a string, a number, a truth value or a list of them.
type setting struct {
	json.RawMessage
	// texts holds the values that are not empty, each for a line of its own.
	texts []string
}

func (s *setting) UnmarshalJSON(data []byte) error {
	s.RawMessage = slices.Clone(data)
	var items []json.RawMessage
	if json.Unmarshal(data, &items) != nil {
		items = []json.RawMessage{data}
	}
	for _, item := range items {
		var text string
		if json.Unmarshal(item, &text) != nil {
			text = string(item)
		}
		if text != "" {
			s.texts = append(s.texts, text)
		}
	}
	return nil
}

// sources is the os-collect-config object that Heat puts in a server's metadata.
type sources struct {
	Request settings `json:"request"`
	Heat    settings `json:"heat"`
	CFN     settings `json:"cfn"`
	Zaqar   settings `json:"zaqar"`
}

// source is the collector through which a server gets its metadata.
type source struct {
	collector string
	settings  settings
}

// first passes over the emptied section that a change of transport leaves behind.
func (s sources) first() (source, bool) {
	for _, candidate := range []source{{"request", s.Request}, {"heat", s.Heat}, {"cfn", s.CFN}, {"zaqar", s.Zaqar}} {
		maps.DeleteFunc(candidate.settings, func(_ string, value setting) bool { return len(value.texts) == 0 })
		if candidate.settings["metadata_url"].texts != nil || candidate.settings["auth_url"].texts != nil {
			return candidate, true
		}
	}
	return source{}, false
}

var settingName = regexp.MustCompile(`^\w+$`)

// script returns install.sh with this source's values.
func (s source) script(start bool) (string, error) {
	section := "[" + s.collector + "]\n"
	for _, key := range slices.Sorted(maps.Keys(s.settings)) {
		for _, text := range s.settings[key].texts {
			if !settingName.MatchString(key) || strings.ContainsAny(text, "\r\n\x00") {
				return "", fmt.Errorf("setting %q in the server's metadata does not fit on one line of os-collect-config.conf", key)
			}
			section += fmt.Sprintf("%s = \"%s\"\n", key, strings.ReplaceAll(text, "$", "$$"))
		}
	}
	localData, err := json.MarshalIndent(map[string]map[string]any{"os-collect-config": {
		"collectors": []string{s.collector, "local"},
		s.collector:  s.settings,
	}}, "", "  ")
	if err != nil {
		return "", err
	}
	// The call comes last and in braces, so input that is cut short runs nothing.
	call := shellquote.Join("enroll", s.collector, section, string(localData), fmt.Sprint(start))
	return installScript + "{ " + call + " </dev/null; }\n", nil
}

// query matches what signs a URL, also in the bare paths that Python logs.
var query = regexp.MustCompile(`\?\w+=[^\s"']*`)

// hideSecrets cleans what the host printed.
func (s source) hideSecrets(text string) string {
	for key, value := range s.settings {
		if key == "password" || key == "secret_access_key" {
			for _, hidden := range value.texts {
				text = strings.ReplaceAll(text, hidden, secret.Hidden)
			}
		}
	}
	return query.ReplaceAllLiteralString(text, "?"+secret.Hidden)
}
