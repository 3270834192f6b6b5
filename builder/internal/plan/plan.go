// Package plan turns a request into a Plan: all that can be known about a build
// before it runs, as plain data. Planning needs no privileges, changes nothing,
// and reports every mistake at once.
package plan

import (
	"slices"
	"time"

	"github.com/hashicorp/go-multierror"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/builder/internal/lend"
	"github.com/ingot/ingot/builder/internal/plan/original"
	"github.com/ingot/ingot/builder/internal/plan/packagelock"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/buildrecord"
)

// Plan is made once, and sent to the worker as it is.
type Plan struct {
	// Name is the path of the outputs, without an extension.
	Name string
	// Arch is in Debian's spelling.
	Arch string
	// Time is SOURCE_DATE_EPOCH if Reproducible is set, and else the present.
	Time         time.Time
	Reproducible bool

	// Requested are the elements that were named, with those that are implied.
	Requested []string
	Set       *elements.Set
	// ElementDirs are the entries of ELEMENTS_PATH.
	ElementDirs       []string
	Packages          []string
	InstallTypeScript string

	Disk    Disk
	Outputs output.Options
	Cache   Cache
	Host    Host
	// LockPath is empty without --lock, and Lock is nil until that file exists.
	LockPath   string
	Lock       *packagelock.Lock
	SizeReport SizeReport

	Call        Call
	SecretFiles []lend.Secret
	// Env is what hooks start from. The builder reads no setting from it.
	Env      environ.Env
	Warnings []string
}

// SizeReport says which files the list of sizes has.
type SizeReport int

// The kinds of size report.
const (
	NoSizes SizeReport = iota
	LargeSizes
	AllSizes
)

// Call is how the build was asked for, secrets included.
type Call struct {
	Args []string
	Env  environ.Env
	// ContentArgs is a command line with only the options that shape the image.
	ContentArgs string
}

// Names returns the names of the resolved elements; none if they did not resolve.
func (p *Plan) Names() []string {
	var names []string
	for _, element := range p.members() {
		names = append(names, element.Name)
	}
	return names
}

// Has reports whether any of the named elements is in the build.
func (p *Plan) Has(names ...string) bool {
	return slices.ContainsFunc(p.members(), func(e elements.Element) bool { return slices.Contains(names, e.Name) })
}

func (p *Plan) members() []elements.Element {
	if p.Set == nil {
		return nil
	}
	return p.Set.Elements
}

// RecordDir is the folder NAME.d.
func (p *Plan) RecordDir() string { return p.Name + buildrecord.DirSuffix }

// planner is a plan in the making.
type planner struct {
	*Plan
	request Request
	catalog *elements.Catalog
	// named are the elements that the user named.
	named    []string
	problems *multierror.Error
	// existing is nil unless the build changes an image.
	existing *original.Image
}

// Make plans a build on this host. Mistakes come together in a *multierror.Error.
func Make(request Request) (*Plan, error) {
	p := planImage(request)
	p.planHost()
	p.planSecrets()
	return p.Plan, p.problems.ErrorOrNil()
}

// planImage plans what would be the same on every host.
func planImage(request Request) *planner {
	p := &planner{request: request, Plan: &Plan{
		Env:  environ.Parse(request.Env),
		Call: Call{Args: request.Args, Env: environ.Parse(request.Env), ContentArgs: request.contentArguments()},
	}}
	p.readExistingImage()
	p.readGeneralSettings()
	p.resolveElements()
	p.planLayout()
	p.planOutputs()
	p.checkExistingImage()
	p.checkBootable()
	p.planCache()
	p.planLock()
	return p
}

func (p *planner) problem(err error) {
	if err != nil {
		p.problems = multierror.Append(p.problems, err)
	}
}

func (p *planner) warn(warnings ...string) { p.Warnings = append(p.Warnings, warnings...) }
