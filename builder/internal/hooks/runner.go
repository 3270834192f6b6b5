// Package hooks runs one phase of a build: it evaluates environment.d, runs
// each hook on the host or in the image, and opens the shells of break=.
package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	securejoin "github.com/cyphar/filepath-securejoin"

	"github.com/ingot/ingot/builder/internal/cache"
	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/builder/internal/lend"
	"github.com/ingot/ingot/builder/internal/report"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/elements"
)

// inTarget is where the image sees the hooks tree.
const inTarget = "/tmp/in_target.d"

// Runner holds what all phases of a build share.
type Runner struct {
	Sandbox *chroot.Sandbox
	Set     *elements.Set
	// Root is the image, and Dir the merged hooks tree.
	Root, Dir string
	Report    *report.Reporter
	Output    *Output
	Lender    *lend.Lender
	// Cache may be nil.
	Cache *cache.Cache
}

// Phase is one phase with what is particular to this run of it.
type Phase struct {
	elements.Phase
	// Env is the environment before environment.d.
	Env environ.Env
	// BeforeHook, if set, runs before each hook and says if it changed the image.
	BeforeHook func() (changed bool, err error)
	// CheckOutput, if set, may reject a hook by the last lines that it printed.
	CheckOutput func(lastLines []string) error
	// Last, if set, is a command that runs after the hooks.
	Last []string
}

// Failure is a hook or environment file that did not succeed.
type Failure struct {
	Element, Hook string
	Status        int
	LastLines     []string
}

func (f *Failure) Error() string {
	text := fmt.Sprintf("%s failed with status %d", f.Hook, f.Status)
	if f.Element != "" {
		text = "element " + f.Element + ": " + text
	}
	if len(f.LastLines) > 0 {
		text += "; its last lines:\n    " + strings.Join(f.LastLines, "\n    ")
	}
	return text
}

// session is a phase in progress.
type session struct {
	*Runner
	phase Phase
	// base is every command of the phase, less its arguments.
	// unsourced is the same before environment.d.
	base, unsourced chroot.Command
	// dir is the hooks tree as those commands see it.
	dir, bash string
	// secretUsed names a secret file that the running step has read or copied.
	secretUsed string
	retried    bool
}

// Run runs a phase, stopping at its first failure.
func (r *Runner) Run(phase Phase) (err error) {
	s, err := r.open(phase)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, s.close()) }()
	s.unsourced = s.base
	if err := s.breakAt("before-" + phase.Name); err != nil {
		return err
	}
	if err := s.runAll(); err != nil {
		return err
	}
	return s.breakAt("after-" + phase.Name)
}

func (r *Runner) open(phase Phase) (*session, error) {
	s := &session{Runner: r, phase: phase, dir: r.Dir, bash: hostBash()}
	env := r.Lender.Variables(phase.Env, phase.InChroot)
	s.base = chroot.Command{Env: env.List(), Umask: 0o022, Output: r.Output.writer}
	if !phase.InChroot {
		return s, nil
	}
	s.dir, s.bash = inTarget, "/bin/bash"
	s.base.Root, s.base.Env = r.Root, imageEnvironment(env).List()
	mountPoint, err := securejoin.SecureJoin(r.Root, inTarget)
	if err != nil {
		return nil, err
	}
	return s, chroot.BindReadOnly(r.Dir, mountPoint)
}

func (s *session) close() error {
	if !s.phase.InChroot {
		return nil
	}
	mountPoint, err := securejoin.SecureJoin(s.Root, inTarget)
	if err != nil {
		return err
	}
	if err := chroot.Unmount(mountPoint); err != nil {
		return err
	}
	return os.Remove(mountPoint)
}

// imageEnvironment is what upstream's "sudo -E chroot" leaves of an environment.
func imageEnvironment(host environ.Env) environ.Env {
	env := host.With(environ.Env{"HOME": "/root", "USER": "root", "LOGNAME": "root", "PATH": chroot.SystemPath, "PWD": "/", "SHELL": "/bin/bash"})
	maps.DeleteFunc(env, func(name, _ string) bool {
		switch name {
		case "TMPDIR", "VIRTUAL_ENV", "OLDPWD", "BASH_ENV", "ENV", "PYTHONPATH", "PYTHONHOME", "PERL5LIB", "TZ", progressVariable:
			return true
		}
		return strings.HasPrefix(name, "LD_") || environ.IsFunction(name)
	})
	return env
}

func (s *session) runAll() error {
	names, err := elements.Hooks(filepath.Join(s.Dir, s.phase.Dir()), s.phase.Env["RUN_PARTS_REGEX"])
	if err != nil || len(names) == 0 && s.phase.Last == nil {
		return err
	}
	s.Report.Log("Running hooks from " + path.Join(s.dir, s.phase.Dir()))
	if err := s.attempt(s.sourceEnvironment); err != nil {
		return err
	}
	for _, name := range names {
		if err := s.attempt(func() error { return s.runHook(path.Join(s.phase.Dir(), name)) }); err != nil {
			return err
		}
	}
	if s.phase.Last != nil {
		return s.attempt(s.runLast)
	}
	return nil
}

func (s *session) runLast() error {
	last := s.phase.Last
	return s.Report.Step(last[0], "", func() error {
		return s.viaCache(last[0], last, func() error { return s.executeCommand(last) })
	})
}

func (s *session) runHook(hook string) error {
	return s.Report.Step(hook, s.owner(hook), func() error {
		if s.phase.BeforeHook != nil {
			changed, err := s.phase.BeforeHook()
			if err != nil {
				return err
			}
			if changed {
				s.Cache.Touch()
			}
		}
		s.Report.Routine("dib-run-parts Running " + path.Join(s.dir, hook))
		err := s.viaCache(hook, nil, func() error { return s.executeHook(hook) })
		if err == nil {
			s.Report.Routine("dib-run-parts " + path.Base(hook) + " completed")
		}
		return err
	})
}

func (s *session) executeHook(hook string) error {
	program := path.Join(s.dir, hook)
	err := s.execute(hook, []string{program})
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		// A shell runs a file that has no #! line itself.
		return s.execute(hook, []string{s.bash, program})
	case errors.Is(err, syscall.ENOENT):
		return s.missingInterpreter(hook)
	}
	return err
}

func (s *session) executeCommand(command []string) error {
	return s.execute(strings.Join(command, " "), append([]string{"/usr/bin/env"}, command...))
}

func (s *session) execute(hook string, args []string) error {
	command := s.base
	command.Args = args
	status, err := s.lending(s.Sandbox.Run, command)
	lastLines := s.Output.Drain()
	if err != nil {
		return fmt.Errorf("start %s: %w", hook, err)
	}
	if status == 0 && s.phase.CheckOutput != nil {
		if err := s.phase.CheckOutput(lastLines); err != nil {
			status, lastLines = 1, append(lastLines, err.Error())
		}
	}
	if status != 0 {
		return &Failure{Element: s.owner(hook), Hook: hook, Status: status, LastLines: lastLines}
	}
	return nil
}

func (s *session) missingInterpreter(hook string) error {
	const notFound = 127
	content, _ := os.ReadFile(filepath.Join(s.Dir, hook))
	firstLine, _, _ := strings.Cut(string(content), "\n")
	where := "on the host; install it"
	if s.phase.InChroot {
		where = "in the image; add its package to package-installs.yaml"
	}
	return &Failure{Element: s.owner(hook), Hook: hook, Status: notFound, LastLines: []string{
		fmt.Sprintf("the interpreter of %.80q is not %s", firstLine, where),
	}}
}

func (s *session) owner(hook string) string {
	element, _ := s.Set.Owner(hook)
	return element.Name
}
