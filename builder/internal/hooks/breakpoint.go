package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/host/capture"
)

// AfterError is the point of break= at which a failed hook gets a shell.
const AfterError = "after-error"

// BreaksAt reports whether break= lists a point.
func BreaksAt(env environ.Env, point string) bool {
	return slices.Contains(strings.Split(strings.ReplaceAll(env["break"], " ", ""), ","), point)
}

// breakAt opens a shell where the phase runs, if break= lists the point.
func (s *session) breakAt(point string) error {
	if !BreaksAt(s.phase.Env, point) {
		return nil
	}
	command := s.base
	command.Args = []string{s.bash}
	if !s.phase.InChroot && strings.HasPrefix(point, "before-") {
		command.Args = s.breakCommand(s.bash)
	}
	return s.shell(command, fmt.Sprintf("Debug shell at %s. Leave it with exit to go on.", point))
}

func (s *session) breakCommand(bash string) []string {
	return []string{bash, "-c", cmp.Or(s.phase.Env["break_cmd"], "exec bash")}
}

func (s *session) shell(command chroot.Command, greeting string) error {
	return s.Report.Shell(func() error {
		fmt.Fprintln(os.Stdout, greeting)
		if _, err := s.lending(s.Sandbox.RunInteractive, command); err != nil {
			return fmt.Errorf("open a debug shell: %w", err)
		}
		return nil
	})
}

// attempt runs one part of a phase, as often as the user asks after it has failed.
func (s *session) attempt(part func() error) error {
	err := part()
	for err != nil && BreaksAt(s.phase.Env, AfterError) {
		again, shellErr := s.offerRetry(err)
		if shellErr != nil {
			s.Report.Log(shellErr.Error())
		}
		if !again {
			break
		}
		if err = s.takeEdits(); err == nil {
			err = part()
		}
	}
	return err
}

// elementInImage is where the shell in the image has the failed hook's element.
const elementInImage = "/tmp/element"

// offerRetry opens the shell after an error, and reports whether it ended in retry.
func (s *session) offerRetry(cause error) (again bool, err error) {
	answer, err := capture.NewFile()
	if err != nil {
		return false, err
	}
	defer answer.Close()
	command, bash := s.base, s.bash
	if s.phase.Env["break_outside_target"] != "" {
		command.Root, command.Dir, command.Env, bash = "", "", s.Lender.Variables(s.phase.Env, false).List(), hostBash()
	}
	env := environ.Parse(command.Env)
	env.SetFunction("retry", "echo >&3; exit")
	what, how := "the step", ""
	if failure, ok := errors.AsType[*Failure](cause); ok {
		what = failure.Hook
		// A hook of an install type is a link.
		file, _ := filepath.EvalSymlinks(filepath.Join(s.Dir, failure.Hook))
		name, _ := filepath.Rel(s.Dir, file)
		if element, _ := s.Set.Owner(name); element.Dir != "" {
			env["HOOK"], how = element.Path(name), fmt.Sprintf("  Edit %s, which is $HOOK here.\n", element.Path(name))
			if command.Root != "" {
				remove, err := s.showInImage(element.Dir, elementInImage)
				if err != nil {
					return false, err
				}
				defer remove()
				env["HOOK"] = elementInImage + "/" + name
			}
		}
	}
	command.Args, command.Env, command.Files = s.breakCommand(bash), env.List(), []*os.File{answer.File}
	err = s.shell(command, fmt.Sprintf("Debug shell at %s: %s failed.\n%s"+
		"  retry  runs it again with your edits, and goes on if it succeeds\n  exit   ends the build with this failure", AfterError, what, how))
	said, _ := answer.Text()
	return err == nil && said != "", err
}

func (s *session) showInImage(dir, name string) (remove func(), err error) {
	mountPoint, err := securejoin.SecureJoin(s.Root, name)
	if err != nil {
		return nil, err
	}
	return func() { _ = errors.Join(chroot.Unmount(mountPoint), os.Remove(mountPoint)) }, chroot.Bind(dir, mountPoint)
}

// takeEdits brings the hooks tree, and the variables, up to date with the elements.
func (s *session) takeEdits() error {
	changed, err := s.Set.Refresh(s.Dir)
	for _, name := range changed {
		s.Report.Log("Using the edited " + name)
	}
	if !s.retried {
		s.Report.Warn("retry keeps what the failed attempt and the shell did to the image; build again for a clean one")
	}
	s.retried = true
	return cmp.Or(err, s.sourceEnvironment())
}
