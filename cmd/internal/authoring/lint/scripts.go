package lint

import (
	"bytes"
	"errors"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script is shell code that a build or a node runs.
type script struct {
	name string
	code []byte
	// sourced is set for environment.d, where bash reads whatever it finds.
	sourced bool
}

var (
	scriptPlace  = regexp.MustCompile(`^([^/]+\.d|install\.d/[^/]+-install|bin|os-refresh-config/[^/]+)/[0-9A-Za-z_][0-9A-Za-z_.-]*$`)
	shellShebang = regexp.MustCompile(`^#! *\S*/(env +)?(ba|da)?sh\b`)
)

func (c *checker) checkScripts() {
	for _, name := range c.paths {
		if !scriptPlace.MatchString(name) {
			continue
		}
		s := script{name: name, code: c.read(name), sourced: path.Dir(name) == "environment.d"}
		if len(s.code) == 0 || !s.sourced && !shellShebang.Match(s.code) {
			continue
		}
		file, err := syntax.NewParser().Parse(bytes.NewReader(s.code), "")
		if err != nil && c.reportSyntax(s, err) {
			continue
		}
		c.scripts = append(c.scripts, s)
		if err == nil {
			c.checkCalls(s, file)
		}
		if c.options.Style {
			c.checkStyle(s)
		}
	}
}

// reportSyntax lets bash have the last word, as the library is stricter in places.
func (c *checker) reportSyntax(s script, err error) bool {
	bash := exec.Command("bash", "-n", "-O", "extglob")
	bash.Stdin, bash.Env = bytes.NewReader(s.code), []string{}
	mistake, located := errors.AsType[syntax.ParseError](err)
	if _, refused := errors.AsType[*exec.ExitError](bash.Run()); !refused {
		return false
	}
	if !located {
		mistake.Text = err.Error()
	}
	c.report(Error, ruleSyntax, s.name, int(mistake.Pos.Line()), "%s", mistake.Text)
	return true
}

// ofDistribution are the commands that come with the operating system's element.
var ofDistribution = []string{"install-packages", "map-packages"}

func (c *checker) checkCalls(s script, file *syntax.File) {
	// A command that the script defines, or looks for first, is not taken for granted.
	spared := slices.Clone(ofDistribution)
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.FuncDecl:
			if n.Name != nil {
				spared = append(spared, n.Name.Value)
			}
		case *syntax.CallExpr:
			if len(n.Args) == 0 {
				continue
			}
			line, command := int(n.Pos().Line()), commandName(n.Args[0])
			if slices.Contains([]string{"type", "command", "which", "hash"}, command) {
				spared = append(spared, n.Args[len(n.Args)-1].Lit())
			}
			if s.sourced && command == "exit" && len(n.Args) == 2 && n.Args[1].Lit() == "0" {
				c.report(Error, ruleEnvironment, s.name, line, "this file is sourced, so exit 0 stops the build: use return")
			}
			// What a command in bin/ needs is up to whoever calls it.
			if owners := c.index.commands[command]; len(owners) > 0 && path.Dir(s.name) != "bin" && !slices.Contains(spared, command) && !slices.ContainsFunc(owners, c.has) {
				c.report(Warning, ruleHelper, s.name, line, "%s comes with the element %s: add that to element-deps", command, strings.Join(owners, " or "))
				spared = append(spared, command)
			}
		}
	}
}

var helperPath = regexp.MustCompile(`^(/usr/local|\$\{?TMP_HOOKS_PATH\}?)/bin/`)

// commandName sees through the paths by which hooks call what is in bin/.
func commandName(word *syntax.Word) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, word) // A strings.Builder does not fail.
	return helperPath.ReplaceAllString(strings.ReplaceAll(text.String(), `"`, ""), "")
}
