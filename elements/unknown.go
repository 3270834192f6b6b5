package elements

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/text/suggest"
	"github.com/ingot/ingot/internal/text/textfile"
)

//go:embed upstream.tsv
var upstreamTable []byte

// upstreamAdvice says whether diskimage-builder has an element of this name,
// and what to use where Ingot does not.
func upstreamAdvice(name string) (advice string, found bool) {
	for _, line := range textfile.Lines(upstreamTable) {
		if fields := strings.Split(line.Text, "\t"); fields[0] == name {
			if len(fields) < 2 || fields[1] == "" {
				return "copy its folder into a folder on ELEMENTS_PATH", true
			}
			return fields[1], true
		}
	}
	return "", false
}

// unknown explains a name that is neither an element nor provided by one.
func (c *Catalog) unknown(name string, neededBy []string) error {
	subject := fmt.Sprintf("element %q", name)
	if len(neededBy) > 0 {
		subject += " (needed by " + strings.Join(neededBy, ", ") + ")"
	}
	if advice, found := upstreamAdvice(name); found {
		return fmt.Errorf("%s is part of diskimage-builder but not of Ingot: %s", subject, advice)
	}
	return fmt.Errorf("%s not found: %s", subject, c.hint(name))
}

func (c *Catalog) hint(name string) string {
	if real, found := c.linkNames[name]; found {
		return fmt.Sprintf("it is a link, and an element has the name of its real folder, %s", real)
	}
	if providers := c.providersOf(name); len(providers) > 0 {
		return "add an element that provides it: " + strings.Join(providers, ", ")
	}
	if strings.Contains(name, "/") {
		return "name the element alone, and put the folder that holds it on ELEMENTS_PATH"
	}
	if near := suggest.Near(name, c.Names()); len(near) > 0 {
		return "did you mean " + strings.Join(near, " or ") + "?"
	}
	if len(c.dirs) == 0 {
		return "set ELEMENTS_PATH to the folder that holds it"
	}
	return "it is neither built in nor a folder in " + strings.Join(c.dirs, ", ") + " (ELEMENTS_PATH)"
}

func (c *Catalog) providersOf(name string) []string {
	return slices.DeleteFunc(c.Names(), func(candidate string) bool {
		element, err := c.Lookup(candidate)
		return err != nil || !slices.Contains(element.Provides, name)
	})
}
