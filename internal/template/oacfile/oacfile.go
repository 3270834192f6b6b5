// Package oacfile reads the control file beside a template of os-apply-config.
package oacfile

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/text/textfile"
)

// Suffix follows the template's name in that of its control file.
const Suffix = ".oac"

// Control holds a template's settings. A mode of 0 and an id of -1 are unset.
type Control struct {
	DropEmpty bool
	Mode      fs.FileMode
	UID, GID  int
}

// IDFinder resolves a name or number in the passwd or group database.
type IDFinder func(database, name string) (int, error)

// AnyID is the IDFinder for away from the node, where its accounts are unknown.
func AnyID(string, string) (int, error) { return -1, nil }

// Parse reads a control file, which its errors call path.
func Parse(path string, data []byte, findID IDFinder) (Control, error) {
	c := Control{UID: -1, GID: -1}
	var document yaml.Node
	if err := yaml.Unmarshal(textfile.Clean(data), &document); err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return c, nil
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return c, fmt.Errorf("%s:%d: expected lines such as \"mode: 0600\"", path, root.Line)
	}
	for pair := range slices.Chunk(root.Content, 2) {
		if err := c.set(pair[0].Value, pair[1], findID); err != nil {
			return c, fmt.Errorf("%s:%d: %w", path, pair[0].Line, err)
		}
	}
	return c, nil
}

// set reads values as YAML 1.1 does, which yaml.v3 does only in part.
func (c *Control) set(key string, value *yaml.Node, findID IDFinder) (err error) {
	if value.Alias != nil {
		value = value.Alias
	}
	bare := value.Kind == yaml.ScalarNode && value.Style == 0
	switch key {
	case "allow_empty":
		word := strings.ToLower(value.Value)
		c.DropEmpty = slices.Contains([]string{"false", "no", "off"}, word)
		if !bare || !c.DropEmpty && !slices.Contains([]string{"true", "yes", "on"}, word) {
			return errors.New("allow_empty must be true or false, without quotes")
		}
	case "mode":
		mode, err := strconv.ParseInt(value.Value, 0, 32)
		if !bare || err != nil || mode < 0 || mode > 0o777 || strings.ContainsAny(value.Value, "oO") {
			return errors.New("mode must be a number up to 0777, with a leading zero and without quotes, such as 0640")
		}
		c.Mode = fs.FileMode(mode)
	case "owner":
		c.UID, err = findID("passwd", value.Value)
	case "group":
		c.GID, err = findID("group", value.Value)
	default:
		err = fmt.Errorf("unknown key %q; use allow_empty, mode, owner or group", key)
	}
	return err
}
