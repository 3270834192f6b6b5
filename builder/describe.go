package builder

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/hashicorp/go-multierror"

	"github.com/ingot/ingot/builder/internal/installtype"
	"github.com/ingot/ingot/builder/internal/plan/describe"
	"github.com/ingot/ingot/builder/internal/plan/envguess"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/text/textfile"
)

// WritePlan prints what [Build] would do, in the format text, json, dot or
// mermaid. It needs no privileges, runs no hook and changes nothing. Mistakes
// come as from Build, but what only this host lacks is among the warnings.
func WritePlan(w io.Writer, options Options, format string) (warnings []string, err error) {
	if err := describe.CheckForm(format); err != nil {
		return nil, err
	}
	if options.Env == nil {
		options.Env = os.Environ()
	}
	p := planImage(options)
	if err := p.excuseHost(); err != nil {
		return nil, err
	}
	o, err := p.outline()
	if err != nil {
		return nil, err
	}
	return p.warnings, o.Write(w, format)
}

// excuseHost turns the problems that another host would not have into
// warnings, and returns the rest.
func (p *plan) excuseHost() error {
	ofImage := len(p.problems.WrappedErrors())
	p.planHost()
	var mistakes *multierror.Error
	for i, problem := range p.problems.WrappedErrors() {
		is := func(cause error) bool { return errors.Is(problem, cause) }
		if p.set != nil && p.layout != nil &&
			(i >= ofImage || slices.ContainsFunc([]error{fs.ErrPermission, syscall.EROFS, syscall.ENOSPC, exec.ErrNotFound}, is)) {
			p.warnings = append(p.warnings, "a build on this host would stop: "+problem.Error())
		} else if i < ofImage {
			mistakes = multierror.Append(mistakes, problem)
		}
	}
	return mistakes.ErrorOrNil()
}

func (p *plan) outline() (*describe.Outline, error) {
	environment := p.ownedHooks(p.set.EnvironmentFiles())
	env, err := p.guessEnvironment(environment)
	if err != nil {
		return nil, err
	}
	named := strings.Fields(p.env["IMAGE_ELEMENT"] + " " + strings.Join(p.options.Elements, " "))
	o := &describe.Outline{
		Format: describe.Format, Name: p.env["IMAGE_NAME"], Arch: p.arch, Types: p.types,
		Distro: env.Get("DISTRO_NAME"), Release: env.Get("DIB_RELEASE"),
		Elements:    describe.OfElements(p.catalog, p.members(), named, p.requested),
		Environment: environment,
		Packages:    []describe.Package{},
		Layout:      describe.OfLayout(p.layout, p.sizing.ImageBytes),
		Warnings:    append([]string{}, p.warnings...),
	}
	chosen := func(folder string) bool {
		return slices.Contains(p.names(), "install-types") && installtype.Chosen(folder, env.Get)
	}
	for _, phase := range elements.Phases {
		paths, err := p.set.Hooks(phase, p.env["RUN_PARTS_REGEX"], chosen)
		if err != nil {
			return nil, err
		}
		o.Phases = append(o.Phases, describe.Phase{Name: phase.Name, InChroot: phase.InChroot, Hooks: p.ownedHooks(paths)})
	}
	if slices.Contains(p.names(), "package-installs") {
		o.Packages = describe.OfPackages(p.members(), env)
	}
	for _, name := range textfile.Items(p.options.Packages...) {
		o.Packages = append(o.Packages, describe.Package{Name: name, Action: describe.Install, Phase: "install.d"})
	}
	return o, nil
}

func (p *plan) ownedHooks(paths []string) []describe.Hook {
	hooks := []describe.Hook{}
	for _, path := range paths {
		owner, _ := p.set.Owner(path)
		hooks = append(hooks, describe.Hook{Path: path, Element: owner.Name})
	}
	return hooks
}

func (p *plan) guessEnvironment(files []describe.Hook) (*envguess.Shell, error) {
	env, err := envguess.New(append(p.env.List(), "IMAGE_ELEMENT="+strings.Join(p.names(), " "), "INGOT_ARCH="+p.arch))
	if err != nil {
		return nil, err
	}
	type script struct {
		path string
		code []byte
	}
	scripts := []script{{installTypeFile, []byte(p.options.installTypeDefault())}}
	for _, file := range files {
		owner, _ := p.set.Owner(file.Path)
		code, _ := fs.ReadFile(owner.FS, file.Path) // One that cannot be read tells nothing.
		scripts = append(scripts, script{file.Path, code})
	}
	slices.SortFunc(scripts, func(a, b script) int { return cmp.Compare(a.path, b.path) })
	for _, s := range scripts {
		env.Source(s.code)
	}
	return env, nil
}
