// Package pkgmap reads an element's pkg-map while a build is planned. The
// translation that counts happens inside the image, in the pkg-map command.
package pkgmap

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ingot/ingot/internal/text/suggest"
	"github.com/ingot/ingot/internal/text/textfile"
)

// File is the map's name in an element.
const File = "pkg-map"

// sectionDepth is how many keys lie between a section and its package names.
var sectionDepth = map[string]int{"default": 0, "family": 1, "distro": 1, "release": 2}

// Check returns an error if data is not a JSON object. A part of the wrong
// shape is only a warning, since it may be for another distribution.
func Check(file string, data []byte) (warnings []string, err error) {
	data = textfile.Clean(data)
	var sections map[string]any
	var syntax *json.SyntaxError
	if err := json.Unmarshal(data, &sections); errors.As(err, &syntax) {
		line := 1 + bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: not valid JSON, which allows no comments or trailing commas: %w", file, line, err)
	} else if err != nil || sections == nil {
		return nil, fmt.Errorf(`%s: expected an object such as {"default": {"name": "package"}}`, file)
	}
	at := func(keys ...string) string { return fmt.Sprintf("%s:%d", file, lineOf(data, keys)) }
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		depth, known := sectionDepth[name]
		if !known {
			hint := suggest.Hint(name, slices.Sorted(maps.Keys(sectionDepth)))
			warnings = append(warnings, fmt.Sprintf("%s: unknown key %q is ignored: %s", at(name), name, hint))
			continue
		}
		warnings = append(warnings, checkShape(at, []string{name}, sections[name], depth+1)...)
	}
	return warnings, nil
}

// lineOf finds each key after the one that holds it.
func lineOf(data []byte, keys []string) int {
	offset := 0
	for _, key := range keys {
		if found := regexp.MustCompile(regexp.QuoteMeta(strconv.Quote(key)) + `\s*:`).FindIndex(data[offset:]); found != nil {
			offset += found[1]
		}
	}
	return 1 + bytes.Count(data[:offset], []byte("\n"))
}

// checkShape expects objects to the given depth, and then package names.
func checkShape(at func(keys ...string) string, keys []string, value any, depth int) []string {
	if value == nil {
		return nil
	}
	where := func() string { return at(keys...) + ": " + strings.Join(keys, ".") }
	if depth == 0 {
		if _, isText := value.(string); !isText {
			return []string{where() + " is ignored: it must be a string, with spaces between several packages"}
		}
		return nil
	}
	object, isObject := value.(map[string]any)
	if !isObject {
		return []string{where() + " is ignored: it must be an object"}
	}
	var warnings []string
	for _, key := range slices.Sorted(maps.Keys(object)) {
		warnings = append(warnings, checkShape(at, append(slices.Clip(keys), key), object[key], depth-1)...)
	}
	return warnings
}
