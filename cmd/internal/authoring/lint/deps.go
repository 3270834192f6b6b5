package lint

import (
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

// phrases tells the rule from the words of a message of package elements.
var phrases = []struct {
	words, rule string
	severity    Severity
}{
	{"it is not executable", ruleExecutable, Error},
	{"which is in no element of this build", ruleSkipped, Warning},
	{"will not run", ruleSkipped, Error},
	{"will not be sourced", ruleSkipped, Error},
	{"is ignored: did you mean", ruleIgnored, Error},
	{"to the element's element-deps", ruleIgnored, Warning},
	{"is not installed: dot files", ruleIgnored, Warning},
	{"is a link to nothing", ruleIgnored, Warning},
}

var ruleOfFile = map[string]string{
	"package-installs.yaml": rulePackageList, "package-installs.json": rulePackageList, "pkg-map": rulePkgMap, "svc-map": ruleSvcMap,
}

// checkAsBuildDoes keeps, of what a build would say, the part about this element.
func (c *checker) checkAsBuildDoes() {
	set, errs := c.Catalog.Inspect(c.Name, append(slices.Clone(c.beside), inEveryBuild...)...)
	for _, member := range set.Elements {
		c.members = append(append(c.members, member.Name), member.Provides...)
		c.incomplete = c.incomplete || slices.ContainsFunc(member.Deps, func(name string) bool { return !c.index.provided[name] })
	}
	for _, err := range errs {
		if name, _, _ := c.locate(err.Error()); ruleOfFile[name] != "" {
			c.relay(Error, ruleOfFile[name], name, err.Error())
		} else if name != "" || !c.isAboutAnother(set, err.Error()) {
			c.relay(Error, ruleConflict, c.fileNamedIn(err.Error()), err.Error())
		}
	}
	for _, warning := range set.Warnings {
		name, line, text := c.locate(warning)
		if name == "" || c.incomplete && strings.Contains(text, depsFile) {
			continue
		}
		rule, severity := ruleOfFile[name], Warning
		for _, phrase := range phrases {
			if strings.Contains(text, phrase.words) && line == 0 {
				rule, severity = phrase.rule, phrase.severity
				break
			}
		}
		if rule == "" {
			rule = ruleIgnored
		}
		c.report(severity, rule, name, line, "%s", text)
	}
}

func (c *checker) isAboutAnother(set *elements.Set, message string) bool {
	isSubject := func(e elements.Element) bool { return strings.HasPrefix(message, e.Path("")+"/") }
	return !strings.Contains(message, c.Path("")+"/") && slices.ContainsFunc(set.Elements, func(e elements.Element) bool {
		return isSubject(e) || slices.ContainsFunc(e.Shadows, isSubject)
	})
}

// fileNamedIn returns where to mend a clash between elements.
func (c *checker) fileNamedIn(message string) string {
	for _, name := range c.paths {
		if strings.Contains(message, " "+name+": ") {
			return name
		}
	}
	if slices.Contains(c.paths, depsFile) {
		return depsFile
	}
	return "."
}

func (c *checker) has(element string) bool {
	return c.incomplete || slices.Contains(c.members, element)
}
