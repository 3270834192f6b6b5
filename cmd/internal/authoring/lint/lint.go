// Package lint finds mistakes in elements without running any of their code.
//
// Whatever a build, or the agent, would say about a file comes from the parser
// that they use. This package adds what only shows in an element seen alone.
package lint

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ingot/ingot/cmd/internal/authoring/target"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Severity says how sure a rule is.
type Severity string

const (
	// Error is something that fails, or is skipped, in a build or on a node.
	Error Severity = "error"
	// Warning is something that may be meant.
	Warning Severity = "warning"
)

// Finding is one mistake.
type Finding struct {
	File     string   `json:"file"`
	Line     int      `json:"line"` // 0 for a folder
	Severity Severity `json:"severity"`
	Rule     Rule     `json:"rule"`
	Message  string   `json:"message"`
}

func (f Finding) String() string {
	place := f.File
	if f.Line > 0 {
		place += ":" + strconv.Itoa(f.Line)
	}
	return fmt.Sprintf("%s: %s: %s [%s]", place, f.Severity, f.Message, f.Rule)
}

// Options chooses the rules.
type Options struct {
	// Style adds the conventions of diskimage-builder's own elements.
	Style bool
	// Disabled names rules.
	Disabled []string
	// Shellcheck is the program's path, or empty to do without.
	Shellcheck string
}

// Run checks the targets and their test elements, and sorts what it finds.
func Run(ctx context.Context, targets []target.Target, options Options) ([]Finding, error) {
	var checkers []*checker
	known := indexes{}
	for _, t := range targets {
		tests, err := t.Tests()
		if err != nil {
			return nil, err
		}
		checkers = append(checkers, check(t, options, known.of(t.Catalog)))
		for _, test := range tests {
			checkers = append(checkers, check(test, options, known.of(test.Catalog), t.Name))
		}
	}
	if options.Shellcheck != "" && !slices.Contains(options.Disabled, string(ruleShellcheck)) {
		if err := shellcheck(ctx, options, checkers); err != nil {
			return nil, err
		}
	}
	findings := []Finding{}
	for _, c := range checkers {
		findings = append(findings, c.findings...)
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(findings), nil
}

// checker looks at one element.
type checker struct {
	target.Target
	options Options
	index   *index

	// paths has every file and folder of the element, but for its tests.
	paths   []string
	members []string
	// incomplete is set if a dependency is unknown, and so might bring anything.
	incomplete bool
	scripts    []script
	findings   []Finding
}

// check applies every rule but shellcheck's, which takes many elements at once.
func check(t target.Target, options Options, index *index, beside ...string) *checker {
	c := &checker{Target: t, options: options, index: index}
	c.addPaths(".")
	c.checkDeps()
	c.checkAsBuildDoes(beside)
	c.checkDataFiles()
	c.checkNodeFiles()
	c.checkScripts()
	return c
}

// addPaths looks through links at the top level only, as a build does.
func (c *checker) addPaths(dir string) {
	entries, _ := fs.ReadDir(c.FS, dir) // Inspecting reports what cannot be read.
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if slices.Contains([]string{target.TestsDir, "tests", ".git"}, name) {
			continue
		}
		c.paths = append(c.paths, name)
		if entry.IsDir() || dir == "." && c.mode(name).IsDir() {
			c.addPaths(name)
		}
	}
}

func (c *checker) mode(name string) fs.FileMode {
	info, err := fs.Stat(c.FS, name)
	if err != nil {
		return fs.ModeIrregular
	}
	return info.Mode()
}

// isExecutable knows that a built-in file has no mode until it is unpacked.
func (c *checker) isExecutable(name string) bool {
	return c.mode(name)&0o111 != 0 || c.Dir == "" && strings.HasPrefix(string(c.read(name)), "#!")
}

// largestText is far more than any script, list or template holds.
const largestText = 4 << 20

// read returns a text file, cleaned, and nothing for anything else.
func (c *checker) read(name string) []byte {
	if info, err := fs.Stat(c.FS, name); err != nil || !info.Mode().IsRegular() || info.Size() > largestText {
		return nil
	}
	data, _ := fs.ReadFile(c.FS, name)
	return textfile.Clean(data)
}

// files returns the element's files that match a pattern of [path.Match].
func (c *checker) files(pattern string) []string {
	return slices.DeleteFunc(slices.Clone(c.paths), func(name string) bool {
		matches, _ := path.Match(pattern, name)
		return !matches || !c.mode(name).IsRegular()
	})
}

func (c *checker) report(severity Severity, rule Rule, name string, line int, format string, args ...any) {
	if line == 0 && c.mode(name).IsRegular() {
		line = 1
	}
	if !c.isDisabled(rule, name, line) {
		c.findings = append(c.findings, Finding{c.Path(name), line, severity, rule, fmt.Sprintf(format, args...)})
	}
}

var (
	afterPath = regexp.MustCompile(`(?s)^(?::(\d+))?(?:: | )(.*)`)
	yamlLine  = regexp.MustCompile(`\bline (\d+): `)
)

// locate takes apart a message that starts with the path of one of the
// element's files, as those of every parser do.
func (c *checker) locate(message string) (name string, line int, text string) {
	rest, _ := strings.CutPrefix(message, c.Path("")+"/")
	for _, candidate := range c.paths {
		tail, found := strings.CutPrefix(rest, candidate)
		if rest == message || !found || len(candidate) < len(name) {
			continue
		}
		if match := afterPath.FindStringSubmatch(tail); match != nil {
			name, text = candidate, match[2]
			if tail[0] == ' ' {
				text = path.Base(name) + " " + text
			}
			if inText := yamlLine.FindStringSubmatch(text); match[1] == "" && inText != nil {
				match[1], text = inText[1], strings.Replace(text, inText[0], "", 1)
			}
			line, _ = strconv.Atoi(match[1])
		}
	}
	return name, line, text
}

// relay reports a parser's message about a file.
func (c *checker) relay(severity Severity, rule Rule, file, message string) {
	if name, line, text := c.locate(message); name != "" {
		c.report(severity, rule, name, line, "%s", text)
	} else {
		c.report(severity, rule, file, 0, "%s", message)
	}
}
