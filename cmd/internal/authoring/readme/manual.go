// Package readme reads what an element says about itself: its README, in
// Markdown or reStructuredText, and the variables that it takes.
package readme

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Page is one element's manual.
type Page struct {
	Name      string     `json:"name"`
	Dir       string     `json:"dir,omitempty"` // empty if built in
	Summary   string     `json:"summary"`
	Deps      []string   `json:"deps"`
	Provides  []string   `json:"provides"`
	Variables []Variable `json:"variables"`
	Readme    string     `json:"readme"`
}

// Read never fails: what cannot be read is left out.
func Read(element elements.Element) Page {
	readme := readReadme(element.FS)
	return Page{
		Name: element.Name, Dir: element.Dir, Summary: summary(readme), Readme: readme,
		Deps: append([]string{}, element.Deps...), Provides: append([]string{}, element.Provides...),
		Variables: variables(element.FS, readme),
	}
}

func readReadme(fsys fs.FS) string {
	entries, _ := fs.ReadDir(fsys, ".")
	for _, entry := range entries {
		if slices.Contains([]string{"readme", "readme.md", "readme.rst", "readme.txt"}, strings.ToLower(entry.Name())) {
			data, _ := fs.ReadFile(fsys, entry.Name())
			return string(textfile.Clean(data))
		}
	}
	return ""
}

var (
	heading       = regexp.MustCompile(`(?m)^(#+ .*|([-=~^*#]{3,} *\n)?.+\n[-=~^*#]{3,} *)$`)
	paragraphEnd  = regexp.MustCompile(`\n\s*\n`)
	firstSentence = regexp.MustCompile(`^.*?[.!?](?: [^a-z]|$)`)
)

// summary is the first sentence of the first paragraph of prose.
func summary(readme string) string {
	for _, paragraph := range paragraphEnd.Split(heading.ReplaceAllString(readme, ""), -1) {
		text := plain(paragraph)
		if text == "" || strings.HasPrefix(text, "..") || strings.ContainsAny(text[:1], "|<") {
			continue
		}
		if sentence := firstSentence.FindString(text); sentence != "" {
			return sentence[:strings.LastIndexAny(sentence, ".!?")+1]
		}
		return text
	}
	return ""
}

// Search keeps the pages that have every word, in any letter case. Those with
// the words in their name come first, then those with them in their summary.
func Search(pages []Page, words []string) []Page {
	var byPlace [3][]Page
	for _, page := range pages {
		rest := page.Readme + " " + strings.Join(page.Provides, " ")
		for _, variable := range page.Variables {
			rest += " " + variable.Name
		}
		text := ""
		for place, part := range []string{page.Name, page.Summary, rest} {
			text += " " + strings.ToLower(part)
			if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) }) {
				byPlace[place] = append(byPlace[place], page)
				break
			}
		}
	}
	return slices.Concat(byPlace[:]...)
}
