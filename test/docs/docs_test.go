// Package docs_test checks the manual against itself and against the code that it quotes.
package docs_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	checkout = os.DirFS("../..")

	fencedCode  = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
	indentation = regexp.MustCompile(`(?m)^\t+`)
)

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := fs.ReadFile(checkout, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func manual(t *testing.T) (pages []string) {
	t.Helper()
	err := fs.WalkDir(checkout, "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages = append(pages, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

func prose(t *testing.T, page string) string {
	t.Helper()
	return fencedCode.ReplaceAllString(read(t, page), "")
}

// destination is a file of the checkout, and perhaps a heading in it.
type destination struct{ file, anchor string }

func relativeLinks(t *testing.T, page string) (found []destination) {
	t.Helper()
	for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(prose(t, page), ""), -1) {
		switch file, anchor, _ := strings.Cut(match[1], "#"); {
		case file == "":
			found = append(found, destination{page, anchor})
		case !strings.Contains(file, ":"):
			found = append(found, destination{path.Join(path.Dir(page), file), anchor})
		}
	}
	return found
}

// anchors names a page's headings as GitHub does.
func anchors(t *testing.T, page string) (names []string) {
	t.Helper()
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range append(manual(t), "README.md", "CONTRIBUTING.md") {
		for _, to := range relativeLinks(t, page) {
			if _, err := fs.Stat(checkout, to.file); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, to.file)
			} else if to.anchor != "" && !slices.Contains(anchors(t, to.file), to.anchor) {
				t.Errorf("%s links to #%s in %s, which has no such heading", page, to.anchor, to.file)
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	const index = "docs/README.md"
	listed := relativeLinks(t, index)
	for _, page := range manual(t) {
		if page != index && !slices.Contains(listed, destination{file: page}) {
			t.Errorf("%s does not list %s", index, page)
		}
	}
}

func TestTheGoPageQuotesTheExamples(t *testing.T) {
	examples := indentation.ReplaceAllString(read(t, "builder/example_test.go")+read(t, "inspect/example_test.go"), "")
	quoted := 0
	for _, block := range fencedCode.FindAllStringSubmatch(read(t, "docs/go.md"), -1) {
		if language, code := block[1], block[2]; language == "go" {
			quoted++
			if !strings.Contains(examples, indentation.ReplaceAllString(code, "")) {
				t.Errorf("no Example test has this code of docs/go.md:\n%s", code)
			}
		}
	}
	if quoted == 0 {
		t.Error("docs/go.md has no Go code")
	}
}
