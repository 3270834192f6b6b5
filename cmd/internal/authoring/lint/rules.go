package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/text/suggest"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Rule is a kind of finding, by the name that disables it. Each of
// shellcheck's codes is one too.
type Rule string

const (
	ruleConflict    Rule = "conflict"
	ruleDeps        Rule = "deps"
	ruleDevice      Rule = "device"
	ruleEnvironment Rule = "environment"
	ruleExecutable  Rule = "executable"
	ruleHelper      Rule = "helper"
	ruleIgnored     Rule = "ignored"
	ruleLayout      Rule = "layout"
	rulePackageList Rule = "package-list"
	rulePkgMap      Rule = "pkg-map"
	ruleShellcheck  Rule = "shellcheck"
	ruleSkipped     Rule = "skipped"
	ruleSourceList  Rule = "source-repository"
	ruleSvcMap      Rule = "svc-map"
	ruleSyntax      Rule = "syntax"
	ruleTemplate    Rule = "template"
)

// Rules returns every rule's name.
func Rules() (names []string) {
	rules := []Rule{
		ruleConflict, ruleDeps, ruleDevice, ruleEnvironment, ruleExecutable, ruleHelper, ruleIgnored, ruleLayout, rulePackageList,
		rulePkgMap, ruleShellcheck, ruleSkipped, ruleSourceList, ruleSvcMap, ruleSyntax, ruleTemplate,
	}
	for _, convention := range conventions {
		rules = append(rules, convention.rule)
	}
	for _, rule := range rules {
		names = append(names, string(rule))
	}
	return names
}

var shellcheckCode = regexp.MustCompile(`^SC[0-9]+$`)

// CheckRule refuses a name that is neither a rule nor one of shellcheck's codes.
func CheckRule(name string) error {
	if slices.Contains(Rules(), name) || shellcheckCode.MatchString(name) {
		return nil
	}
	return fmt.Errorf("unknown rule %q: %s", name, suggest.Hint(name, Rules()))
}

var (
	fileComment = regexp.MustCompile(`(?m)^[ \t]*(?:#|\{\{!) *dib-lint: *disable=([^}\n]*)`)
	lineComment = regexp.MustCompile(`#.*\bdib-lint: *(?:disable=)?(.*)`)
)

// isDisabled looks at the options, the line, its file, and element-deps, which
// speaks for what cannot hold a comment.
func (c *checker) isDisabled(rule Rule, name string, line int) bool {
	text := string(c.read(name))
	disabled := slices.Clone(c.options.Disabled)
	for _, match := range fileComment.FindAllStringSubmatch(text+"\n"+string(c.read(depsFile)), -1) {
		disabled = append(disabled, textfile.Items(match[1])...)
	}
	if lines := strings.Split(text, "\n"); line > 0 && line <= len(lines) {
		if match := lineComment.FindStringSubmatch(lines[line-1]); match != nil {
			disabled = append(disabled, textfile.Items(match[1])...)
		}
	}
	return slices.Contains(disabled, string(rule)) || shellcheckCode.MatchString(string(rule)) && slices.Contains(disabled, string(ruleShellcheck))
}

var (
	toxSection = regexp.MustCompile(`(?m)^\[dib-lint\][ \t]*\n((?:[^\[\n].*\n|\n)*)`)
	toxIgnore  = regexp.MustCompile(`(?mi)^ignore[ \t]*[=:](.*\n(?:[ \t]+.*\n)*)`)
)

// IgnoredByTox returns the rules that a tox.ini lists in [dib-lint] ignore.
func IgnoredByTox(path string) []string {
	data, _ := textfile.Read(path) // Few projects have one.
	if section := toxSection.FindSubmatch(append(data, '\n')); section != nil {
		if option := toxIgnore.FindSubmatch(section[1]); option != nil {
			return textfile.Items(string(option[1]))
		}
	}
	return nil
}
