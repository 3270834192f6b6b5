package lint

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/go-multierror"

	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/internal/elementfile/runparts"
	"github.com/ingot/ingot/internal/elementfile/sourcerepo"
	"github.com/ingot/ingot/internal/elementfile/svcmap"
	"github.com/ingot/ingot/internal/template/mustache"
	"github.com/ingot/ingot/internal/template/oacfile"
)

// checkDataFiles parses what a build reads only in some cases, or late.
func (c *checker) checkDataFiles() {
	for _, name := range c.files("block-device-*.yaml") {
		parsed, err := layout.Parse(c.Path(name), c.read(name), layout.Options{})
		if err != nil {
			c.relayAll(ruleLayout, name, nil, multierror.Append(nil, err).Errors...)
		} else {
			c.relayAll(ruleLayout, name, parsed.Warnings)
		}
	}
	for _, name := range c.files("source-repository-*") {
		c.relayAll(ruleSourceList, name, nil, sourcerepo.Check(c.Path(name), c.read(name))...)
	}
	for _, name := range c.files(svcmap.File) {
		warnings, err := svcmap.Map{}.Add(c.Path(name), c.read(name))
		c.relayAll(ruleSvcMap, name, warnings, err)
	}
}

func (c *checker) relayAll(rule Rule, file string, warnings []string, errs ...error) {
	for _, warning := range warnings {
		c.relay(Warning, rule, file, warning)
	}
	if err := errors.Join(errs...); err != nil {
		for message := range strings.SplitSeq(err.Error(), "\n") {
			c.relay(Error, rule, file, message)
		}
	}
}

const (
	templatesDir = "os-apply-config"
	refreshDir   = "os-refresh-config"
)

var (
	refreshPhases = []string{"pre-configure.d", "configure.d", "post-configure.d", "migration.d", "error.d"}
)

// checkNodeFiles finds what would otherwise first show on a booted node.
func (c *checker) checkNodeFiles() {
	for _, dir := range []string{templatesDir, refreshDir} {
		if c.mode(dir).IsDir() && !c.has(dir) {
			c.report(Warning, ruleIgnored, dir, 0, "%s is ignored: add %[1]s to the element's element-deps", dir)
		}
	}
	for _, name := range c.paths {
		if strings.HasPrefix(name, templatesDir+"/") && c.mode(name).IsRegular() {
			c.checkTemplate(name)
		}
	}
	for _, name := range c.files(refreshDir + "/*/[0-9]*") {
		switch base := path.Base(name); {
		case !slices.Contains(refreshPhases, path.Base(path.Dir(name))):
			c.report(Error, ruleSkipped, name, 0, "%s will not run: the phases on a node are %s", base, strings.Join(refreshPhases, ", "))
		case !runparts.ScriptName.MatchString(base) && (c.isExecutable(name) && !strings.HasSuffix(base, "~")):
			c.report(Error, ruleSkipped, name, 0, "%s will not run: its name may have only letters, digits, _ and -; rename it", base)
		case runparts.ScriptName.MatchString(base) && !c.isExecutable(name):
			c.report(Error, ruleExecutable, name, 0, "%s will not run: it is not executable; run chmod +x on it", base)
		}
	}
}

func (c *checker) checkTemplate(name string) {
	source, err := fs.ReadFile(c.FS, name)
	template, isControl := strings.CutSuffix(name, oacfile.Suffix)
	switch {
	case err != nil:
	case isControl:
		if !slices.Contains(c.paths, template) {
			c.report(Warning, ruleTemplate, name, 0, "there is no template %s for it to control", path.Base(template))
		}
		_, err = oacfile.Parse(c.Path(name), source, oacfile.AnyID)
	case !c.isExecutable(name):
		err = mustache.Check(c.Path(name), source)
	case !strings.HasPrefix(string(source), "#!") && !strings.HasPrefix(string(source), "\x7fELF"):
		c.report(Error, ruleTemplate, name, 0, "an executable template is run, and this one has no #! line: run chmod -x on it")
	}
	c.relayAll(ruleTemplate, name, nil, err)
}
