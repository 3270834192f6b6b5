package library_test

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
	"github.com/ingot/ingot/internal/text/textfile"
)

// The states of docs/library.md.
const (
	checked          = "checked"
	checkedElsewhere = "checked elsewhere"
	standIn          = "stand-in"
	neverBuilt       = "never built"
	notShipped       = "not shipped"
)

var tableRow = regexp.MustCompile("^\\| `([a-z0-9-]+)` \\| ([a-z -]+) \\| ?(.*?) ?\\|$")

type row struct{ state, note string }

func readLines(t *testing.T, name string) []textfile.Line {
	t.Helper()
	content, err := textfile.Read(filepath.Join(site.Checkout(), name))
	fixture.Check(t, err)
	return textfile.Lines(content)
}

func readTable(t *testing.T) map[string]row {
	t.Helper()
	content, err := textfile.Read(filepath.Join(site.Checkout(), "docs/library.md"))
	fixture.Check(t, err)
	rows := map[string]row{}
	for line := range strings.SplitSeq(string(content), "\n") {
		if match := tableRow.FindStringSubmatch(line); match != nil {
			if _, twice := rows[match[1]]; twice {
				t.Errorf("%s has two rows", match[1])
			}
			rows[match[1]] = row{match[2], strings.ReplaceAll(match[3], "`", "")}
		}
	}
	return rows
}

func TestTableMatchesTheLibrary(t *testing.T) {
	catalog, err := elements.Open("")
	fixture.Check(t, err)
	advice := map[string]string{}
	for _, line := range readLines(t, "elements/upstream.tsv") {
		name, text, _ := strings.Cut(line.Text, "\t")
		advice[name] = text
	}
	rows, hasCheck := readTable(t), checkedElements(t)

	names := slices.Concat(slices.Collect(maps.Keys(advice)), slices.Collect(maps.Keys(rows)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		r, listed := rows[name]
		text, upstream := advice[name]
		shipped := slices.Contains(catalog.Names(), name)
		var fault string
		switch {
		case !listed:
			fault = "add its row to docs/library.md, and a check to test/library/testdata/checks if it builds on Debian"
		case !upstream:
			fault = "docs/library.md has a row for it, and elements/upstream.tsv has none"
		case shipped && r.state == notShipped:
			fault = "docs/library.md says that it is not shipped, and elements/library has it"
		case !shipped && r.state != notShipped:
			fault = "docs/library.md says that it is shipped, and elements/library lacks it"
		case (r.state == notShipped) == (text == ""):
			fault = "elements/upstream.tsv must have advice if, and only if, it is not shipped"
		case text != "" && r.note != text:
			fault = "docs/library.md must repeat the advice in elements/upstream.tsv: " + text
		case hasCheck[name] != (r.state == checked) && r.state != standIn:
			fault = `its state must be "checked" if, and only if, test/library/testdata/checks has a check for it`
		case !slices.Contains([]string{checked, checkedElsewhere, standIn, neverBuilt, notShipped}, r.state):
			fault = "its state is none of those that docs/library.md explains"
		case r.state != checked && r.note == "":
			fault = "its row must say why no group checks it"
		default:
			continue
		}
		t.Errorf("%s: %s", name, fault)
	}
}

func TestEveryDependencyIsShipped(t *testing.T) {
	catalog, err := elements.Open("")
	fixture.Check(t, err)
	for _, name := range catalog.Names() {
		// vm needs some layout, and every other element is content with this one.
		request := []string{name}
		if !strings.HasPrefix(name, "block-device-") {
			request = append(request, "block-device-mbr")
		}
		if _, err := catalog.Expand(request); err != nil {
			t.Error(err)
		}
	}
}
