package refreshconfig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/agent/internal/process"
	"github.com/ingot/ingot/internal/elementfile/runparts"
)

// runParts runs one folder's scripts as dib-run-parts does.
func runParts(ctx context.Context, dir string) error {
	scripts, err := findScripts(dir)
	if err != nil || len(scripts) == 0 {
		return err
	}
	env, err := sourceEnvironment(ctx, filepath.Join(dir, "..", "environment.d"))
	if err != nil {
		return err
	}
	for _, script := range scripts {
		slog.Info("running", "script", script)
		started := time.Now()
		err := run(ctx, script, &exec.Cmd{Path: script, Env: env})
		if errors.Is(err, unix.ENOEXEC) {
			// dib-run-parts is a bash script, so bash runs what has no #! line.
			bash := exec.Command("bash", script)
			bash.Env = env
			err = run(ctx, script, bash)
		}
		if err != nil {
			return err
		}
		slog.Info("completed", "script", script, "took", time.Since(started).Round(time.Millisecond))
	}
	return nil
}

func run(ctx context.Context, name string, cmd *exec.Cmd) error {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	status, err := process.Run(ctx, cmd, 0)
	switch {
	case ctx.Err() != nil && (status != 0 || err != nil):
		return fmt.Errorf("--timeout ran out during %s", name)
	case status != 0:
		return fmt.Errorf("%s failed with status %d", name, status)
	}
	return err
}

func findScripts(dir string) (scripts []string, err error) {
	pattern, err := runparts.Pattern(os.Getenv("RUN_PARTS_REGEX"))
	if err != nil {
		return nil, err
	}
	names, err := runparts.List(dir, pattern, fs.FileMode.IsRegular)
	slices.SortFunc(names, runparts.Order)
	for _, name := range names {
		if path := filepath.Join(dir, name); unix.Access(path, unix.X_OK) == nil {
			scripts = append(scripts, path)
		} else {
			slog.Warn("skipping a script that is not executable", "script", path)
		}
	}
	return scripts, err
}
