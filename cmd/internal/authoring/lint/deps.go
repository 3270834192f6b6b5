package lint

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/text/textfile"
)

const depsFile = "element-deps"

// inEveryBuild come with base or with any distribution, so that few elements name them.
var inEveryBuild = []string{"base", "package-installs", "manifests"}

// index is what the elements of a catalog offer.
type index struct {
	provided map[string]bool
	// commands lists the elements that have each file in bin/.
	commands map[string][]string
}

type indexes map[*elements.Catalog]*index

func (known indexes) of(catalog *elements.Catalog) *index {
	if known[catalog] != nil {
		return known[catalog]
	}
	i := &index{provided: map[string]bool{}, commands: map[string][]string{}}
	for _, name := range catalog.Names() {
		element, _ := catalog.Lookup(name)
		for _, provided := range append(element.Provides, name) {
			i.provided[provided] = true
		}
		commands, _ := fs.Glob(element.FS, "bin/*")
		for _, command := range commands {
			i.commands[path.Base(command)] = append(i.commands[path.Base(command)], name)
		}
	}
	known[catalog] = i
	return i
}

func (c *checker) checkDeps() {
	for _, file := range []string{depsFile, "element-provides"} {
		for _, line := range textfile.Lines(c.read(file)) {
			switch {
			case len(strings.Fields(line.Text)) > 1:
				c.report(Error, ruleDeps, file, line.Number, "%q is read as one name: write one on each line, and comments on lines of their own", line.Text)
			case file == depsFile && !c.index.provided[line.Text]:
				_, err := c.Catalog.Lookup(line.Text)
				c.report(Error, ruleDeps, file, line.Number, "%v", err)
			}
		}
	}
}

// verdicts says how each kind of a build's warnings is reported.
var verdicts = map[elements.MistakeKind]struct {
	rule     Rule
	severity Severity
}{
	elements.NotExecutable: {ruleExecutable, Error},
	elements.BadName:       {ruleSkipped, Error},
	elements.LinkOutside:   {ruleSkipped, Warning},
	elements.Misspelt:      {ruleIgnored, Error},
	elements.NoReader:      {ruleIgnored, Warning},
	elements.LeftOut:       {ruleIgnored, Warning},
	elements.NeedsDevice:   {ruleDevice, Warning},
}

var ruleOfFile = map[string]Rule{
	"package-installs.yaml": rulePackageList, "package-installs.json": rulePackageList, "pkg-map": rulePkgMap, "svc-map": ruleSvcMap,
}

// checkAsBuildDoes keeps, of what a build would say, the part about this element.
// beside is the element that this one tests, if any.
func (c *checker) checkAsBuildDoes(beside []string) {
	set, errs := c.Catalog.Inspect(c.Name, slices.Concat(beside, inEveryBuild)...)
	for _, member := range set.Elements {
		c.members = append(append(c.members, member.Name), member.Provides...)
		c.incomplete = c.incomplete || slices.ContainsFunc(member.Deps, func(name string) bool { return !c.index.provided[name] })
	}
	for _, err := range errs {
		switch mistake, aboutFile := errors.AsType[*elements.Mistake](err); {
		case aboutFile && (c.is(mistake.Element) || c.is(mistake.Other)):
			c.relay(Error, cmp.Or(ruleOfFile[mistake.File], ruleConflict), mistake.File, err.Error())
		case !aboutFile || mistake.Kind == elements.Clash:
			c.report(Error, ruleConflict, c.whereDependenciesAre(), 0, "%v", err)
		}
	}
	for _, mistake := range set.Mistakes {
		switch verdict := verdicts[mistake.Kind]; {
		case !c.is(mistake.Element), mistake.Kind == elements.NoReader && c.incomplete:
		case mistake.Kind == elements.BadContent:
			c.relay(Warning, ruleOfFile[mistake.File], mistake.File, mistake.Error())
		default:
			c.relay(verdict.severity, verdict.rule, mistake.File, mistake.Error())
		}
	}
}

func (c *checker) is(element elements.Element) bool {
	return element.Name == c.Name && element.Dir == c.Dir
}

// whereDependenciesAre is where to mend a clash between other elements.
func (c *checker) whereDependenciesAre() string {
	if slices.Contains(c.paths, depsFile) {
		return depsFile
	}
	return "."
}

func (c *checker) has(element string) bool {
	return c.incomplete || slices.Contains(c.members, element)
}
