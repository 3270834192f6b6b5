package getopt

import (
	_ "embed"
	"slices"
	"strings"
)

//go:embed released.txt
var released string

// oldest narrows the long names that an abbreviation could mean to those of the
// first release that had any, so that a new option breaks nobody's script.
func oldest(command string, names []string) []string {
	for line := range strings.Lines(released) {
		_, line, _ = strings.Cut(line, " ")
		options, found := strings.CutPrefix(line, command+":")
		if !found {
			continue
		}
		known := strings.Fields(strings.ReplaceAll(options, "=", ""))
		if old := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(known, name) }); len(old) == 1 {
			return old
		} else if len(old) > 1 {
			break
		}
	}
	return names
}
