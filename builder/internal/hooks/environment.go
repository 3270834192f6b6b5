package hooks

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/host/capture"
)

const environmentDir = "environment.d"

//go:embed source-environment.bash
var sourceScript string

func hostBash() string {
	if bash, err := exec.LookPath("bash"); err == nil {
		return bash
	}
	return "/bin/bash"
}

// sourceEnvironment has bash read environment.d once, and gives the phase's
// commands what that bash would hand to its children.
func (s *session) sourceEnvironment() error {
	defer s.Cache.Touch()
	s.base = s.unsourced
	names, err := elements.EnvironmentFiles(filepath.Join(s.Dir, environmentDir))
	if err != nil || len(names) == 0 {
		return err
	}
	results, err := capture.NewFile()
	if err != nil {
		return err
	}
	defer results.Close()

	command := s.base
	command.Files = []*os.File{results.File}
	command.Args = []string{s.bash, "-c", sourceScript, path.Join(s.dir, "dib-run-parts"), path.Join(s.dir, s.phase.Dir())}
	for _, name := range names {
		command.Args = append(command.Args, path.Join(s.dir, environmentDir, name))
	}
	status, err := s.lending(s.Sandbox.Run, command)
	lastLines := s.Output.Drain()
	if err != nil {
		return fmt.Errorf("run %s for %s, which needs a working bash there: %w", s.bash, s.phase.Dir(), err)
	}
	data, err := results.Text()
	if err != nil {
		return err
	}

	fields := strings.Split(strings.TrimSuffix(data, "\x00"), "\x00")
	end := slices.Index(fields, "")
	if status != 0 || end < 0 || len(fields) < end+3 {
		if end < 0 {
			end = len(fields)
		}
		return s.environmentFailure(names[max(end-1, 0)], status, lastLines)
	}
	umask, err := strconv.ParseInt(strings.TrimSpace(fields[end+1]), 8, 0)
	if err != nil {
		return fmt.Errorf("read the umask after %s: %w", environmentDir, err)
	}
	s.base.Umask, s.base.Dir, s.base.Env = int(umask), fields[end+2], fields[end+3:]
	s.Report.Secrets.Learn(s.base.Env)
	return nil
}

func (s *session) environmentFailure(name string, status int, lastLines []string) error {
	if status == 0 {
		status = 1
		lastLines = append(lastLines, "this file is sourced, so its exit would skip every hook of the phase; use return instead")
	}
	file := path.Join(environmentDir, name)
	return &Failure{Element: s.owner(file), Hook: file, Status: status, LastLines: lastLines}
}
