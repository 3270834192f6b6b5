package plan

import (
	"cmp"
	"errors"
	"io/fs"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/hashicorp/go-multierror"

	"github.com/ingot/ingot/builder/internal/installtype"
	"github.com/ingot/ingot/builder/internal/plan/describe"
	"github.com/ingot/ingot/builder/internal/plan/envguess"
	"github.com/ingot/ingot/elements"
)

// Preview is a plan that is only looked at.
type Preview struct {
	Plan    *Plan
	Outline *describe.Outline
	// Lookup returns what hooks would find in a variable, if that can be known.
	Lookup func(name string) (value string, known bool)
}

// MakePreview reports mistakes as Make does, but what only this host lacks is
// among the warnings.
func MakePreview(request Request) (*Preview, error) {
	p := planImage(request)
	if err := p.excuseHost(); err != nil {
		return nil, err
	}
	env, err := p.guessEnvironment(p.ownedHooks(p.Set.EnvironmentFiles()))
	if err != nil {
		return nil, err
	}
	outline, err := p.outline(env)
	return &Preview{Plan: p.Plan, Outline: outline, Lookup: env.Lookup}, err
}

// excuseHost turns the problems that another host would not have into
// warnings, and returns the rest.
func (p *planner) excuseHost() error {
	ofImage := len(p.problems.WrappedErrors())
	p.planHost()
	var mistakes *multierror.Error
	for i, problem := range p.problems.WrappedErrors() {
		is := func(cause error) bool { return errors.Is(problem, cause) }
		if p.Set != nil && p.Disk.Layout != nil &&
			(i >= ofImage || slices.ContainsFunc([]error{fs.ErrPermission, syscall.EROFS, syscall.ENOSPC, exec.ErrNotFound}, is)) {
			p.warn("a build on this host would stop: " + problem.Error())
		} else if i < ofImage {
			mistakes = multierror.Append(mistakes, problem)
		}
	}
	return mistakes.ErrorOrNil()
}

func (p *planner) outline(env *envguess.Shell) (*describe.Outline, error) {
	o := &describe.Outline{
		Format: describe.Format, Name: p.Name, Arch: p.Arch, Types: p.Outputs.Types,
		Distro: env.Get("DISTRO_NAME"), Release: env.Get("DIB_RELEASE"),
		Elements:    describe.OfElements(p.catalog, p.members(), p.named, p.Requested),
		Environment: p.ownedHooks(p.Set.EnvironmentFiles()),
		Packages:    []describe.Package{},
		Layout:      describe.OfLayout(p.Disk.Layout, p.Disk.Sizing.ImageBytes),
		Warnings:    append([]string{}, p.Warnings...),
	}
	chosen := func(folder string) bool {
		return p.Has("install-types") && installtype.Chosen(folder, env.Get)
	}
	for _, phase := range elements.Phases {
		paths, err := p.Set.Hooks(phase, p.Env["RUN_PARTS_REGEX"], chosen)
		if err != nil {
			return nil, err
		}
		o.Phases = append(o.Phases, describe.Phase{Name: phase.Name, InChroot: phase.InChroot, Hooks: p.ownedHooks(paths)})
	}
	if p.Has("package-installs") {
		o.Packages = describe.OfPackages(p.members(), env)
	}
	for _, name := range p.Packages {
		o.Packages = append(o.Packages, describe.Package{Name: name, Action: describe.Install, Phase: "install.d"})
	}
	return o, nil
}

func (p *planner) ownedHooks(paths []string) []describe.Hook {
	hooks := []describe.Hook{}
	for _, path := range paths {
		owner, _ := p.Set.Owner(path)
		hooks = append(hooks, describe.Hook{Path: path, Element: owner.Name})
	}
	return hooks
}

func (p *planner) guessEnvironment(files []describe.Hook) (*envguess.Shell, error) {
	env, err := envguess.New(append(p.Env.List(), "IMAGE_ELEMENT="+strings.Join(p.Names(), " "), "INGOT_ARCH="+p.Arch))
	if err != nil {
		return nil, err
	}
	type script struct {
		path string
		code []byte
	}
	scripts := []script{{InstallTypeFile, []byte(p.InstallTypeScript)}}
	for _, file := range files {
		owner, _ := p.Set.Owner(file.Path)
		code, _ := fs.ReadFile(owner.FS, file.Path) // One that cannot be read tells nothing.
		scripts = append(scripts, script{file.Path, code})
	}
	slices.SortFunc(scripts, func(a, b script) int { return cmp.Compare(a.path, b.path) })
	for _, s := range scripts {
		env.Source(s.code)
	}
	return env, nil
}
