package library_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/golden"
	"github.com/ingot/ingot/internal/testkit/site"
	"github.com/ingot/ingot/internal/testkit/suites"
	"github.com/ingot/ingot/internal/text/textfile"
)

// readRows returns the further columns of a file's rows by the first, and those names, sorted.
func readRows(t *testing.T, name string) (rows map[string][]string, names []string) {
	t.Helper()
	content, err := textfile.Read(filepath.Join(site.Checkout(), name))
	fixture.Check(t, err)
	rows = map[string][]string{}
	for _, line := range textfile.Lines(content) {
		columns := append(strings.Split(line.Text, "\t"), "", "", "")
		rows[columns[0]], names = columns[1:], append(names, columns[0])
	}
	slices.Sort(names)
	return rows, names
}

// The page names the target that really runs each element's test.
func TestGoldenLibraryPage(t *testing.T) {
	catalog, err := elements.Open("")
	fixture.Check(t, err)
	upstream, names := readRows(t, "elements/upstream.tsv")
	states, _ := readRows(t, "test/library/testdata/states.tsv")
	hasCheck, tests := checkedElements(t), suites.All(t)

	page := readTestdata(t, "library-head.md")
	for _, name := range names {
		var state, note string
		switch advice, row := upstream[name][0], states[name]; {
		case slices.Contains(catalog.Names(), name) == (advice != ""):
			t.Errorf("%s: elements/upstream.tsv must have advice if, and only if, it is not shipped", name)
		case advice != "":
			state, note = "not shipped", advice
		case row == nil && hasCheck[name]:
			state, note = "checked", "`make test-library`"
		case row == nil:
			t.Errorf("%s: add a check to test/library/testdata/checks, or a row to states.tsv beside it", name)
		case row[0] == "never built":
			state, note = row[0], row[2]
		default:
			i := slices.IndexFunc(tests, func(test suites.Test) bool { return test.Name == row[1] && test.Target != "" })
			if i < 0 || row[0] != "checked" && row[0] != "imitation" {
				t.Fatalf("%s: states.tsv must give it a state that the page explains, and a test that a make target runs", name)
			}
			state, note = row[0], strings.TrimSuffix(fmt.Sprintf("`make %s`, %s", tests[i].Target, row[2]), ", ")
		}
		page += fmt.Sprintf("| `%s` | %s | %s |\n", name, state, note)
	}
	golden.Check(t, filepath.Join(site.Checkout(), "docs/library.md"), page)
}

func TestTheGPTElementMakesItsTable(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Build("-n", "-t", "raw", "tiny", "block-device-gpt")
	const biosBoot = "type=21686148-6449-6E6F-744E-656564454649"
	site.Contains(t, s.Run("/usr/sbin/sfdisk", "--dump", "image.raw"), "label: gpt", biosBoot, `name="root"`)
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
