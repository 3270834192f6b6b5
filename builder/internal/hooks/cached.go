package hooks

import (
	"fmt"
	"path"
	"slices"

	"github.com/ingot/ingot/builder/internal/cache"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/host/capture"
)

// viaCache calls run, unless the cache can replay the hook or command.
func (s *session) viaCache(name string, command []string, run func() error) error {
	if s.Cache == nil {
		s.Report.Verdict(buildrecord.Verdict{InImage: s.phase.InChroot, Causes: []buildrecord.Cause{{Kind: buildrecord.CacheOff}}})
	}
	return s.Cache.Do(cache.Step{
		Name: name, Command: command, InImage: s.phase.InChroot,
		Env: s.base.Env, Umask: s.base.Umask, Dir: s.imageDir(),
		Run: func() (outcome cache.Outcome, err error) {
			s.Output.takeWarnings()
			s.secretUsed = ""
			err = run()
			for _, warning := range s.Output.takeWarnings() {
				outcome.Warnings = append(outcome.Warnings, s.Report.Secrets.Apply(warning))
			}
			if s.secretUsed != "" {
				outcome.Obstacle = &buildrecord.Cause{Kind: buildrecord.SecretUsed, Name: s.secretUsed}
			}
			return outcome, err
		},
		Ask:  func(argument string) (string, error) { return s.ask(name, argument) },
		Exec: s.executeCommand, Secrets: &s.Report.Secrets,
	})
}

// imageDir is the working directory, unless that is only where the caller happens to be.
func (s *session) imageDir() string {
	if s.phase.InChroot {
		return s.base.Dir
	}
	return ""
}

func (s *session) ask(hook, argument string) (string, error) {
	answer, err := capture.NewFile()
	if err != nil {
		return "", err
	}
	defer answer.Close()
	command := s.base
	command.Args, command.Output = []string{path.Join(s.dir, hook), argument}, answer.File
	command.Env = slices.Concat(command.Env, []string{"DIB_DEBUG_TRACE=0", progressVariable + "=0"})
	if status, err := s.Sandbox.Run(command); err != nil || status != 0 {
		return "", fmt.Errorf("%s %s gave status %d (%w)", hook, argument, status, err)
	}
	return answer.Text()
}
