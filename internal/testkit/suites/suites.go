// Package suites tells which make target runs each test.
package suites

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

// Test is a test function.
type Test struct {
	Name, Dir string
	// Target is the first that runs it, or empty.
	Target string
}

var (
	testFunction = regexp.MustCompile(`(?m)^func (Test\w+)\(\w+ \*testing\.T\)`)
	suiteTarget  = regexp.MustCompile(`(?m)^((?:test|e2e|verify|bench)[a-z0-9-]*):.*## `)
	goTest       = regexp.MustCompile(`\bgo test ([^;&|\n'"]|'[^']*'|"[^"]*")*`)
)

// All returns the tests of the checkout.
func All(t testing.TB) (tests []Test) {
	t.Helper()
	commands := goTestCommands(t)
	fixture.Check(t, filepath.WalkDir(site.Checkout(), func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		dir, _ := filepath.Rel(site.Checkout(), filepath.Dir(path))
		slow := strings.Contains(string(source), "//go:build slow\n\n")
		for _, match := range testFunction.FindAllSubmatch(source, -1) {
			test := Test{Name: string(match[1]), Dir: dir}
			if i := slices.IndexFunc(commands, func(c command) bool { return c.runs(test, slow) }); i >= 0 {
				test.Target = commands[i].target
			}
			tests = append(tests, test)
		}
		return err
	}))
	return tests
}

// command is a go test in a target's recipe.
type command struct {
	target string
	words  []string
}

func goTestCommands(t testing.TB) (commands []command) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(site.Checkout(), "mk/*.mk"))
	for _, file := range append([]string{filepath.Join(site.Checkout(), "Makefile")}, files...) {
		rules, err := os.ReadFile(file)
		fixture.Check(t, err)
		for _, match := range suiteTarget.FindAllStringSubmatch(string(rules), -1) {
			// Even a dry run executes a line that calls make again, unless there is no shell.
			recipe, err := exec.Command("make", "-C", site.Checkout(), "--dry-run", "SHELL=/bin/true", match[1]).Output()
			fixture.Check(t, err)
			for _, line := range goTest.FindAllString(string(recipe), -1) {
				// One that computes its packages only repeats other targets' tests.
				if words, err := shell.Fields(line, nil); err == nil {
					commands = append(commands, command{match[1], words})
				}
			}
		}
	}
	return commands
}

func (c command) runs(test Test, slow bool) bool {
	if slow && !slices.Contains(c.words, "slow") {
		return false
	}
	if i := slices.Index(c.words, "-run"); i >= 0 {
		top, _, _ := strings.Cut(c.words[i+1], "/")
		if matched, _ := regexp.MatchString(top, test.Name); !matched {
			return false
		}
	}
	return slices.ContainsFunc(c.words, func(word string) bool {
		above, recursive := strings.CutSuffix(word, "...")
		return word == "./"+test.Dir || recursive && strings.HasPrefix("./"+test.Dir+"/", above)
	})
}
