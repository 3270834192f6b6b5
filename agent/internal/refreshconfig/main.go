// Package refreshconfig is os-refresh-config. It runs the scripts of four
// phases in order, one run at a time, and stops at the first that fails.
package refreshconfig

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ingot/ingot/agent/internal/cmdline"
	"github.com/ingot/ingot/agent/internal/logging"
	"github.com/ingot/ingot/agent/internal/process"
	"github.com/ingot/ingot/internal/host/filelock"
)

var phases = []string{"pre-configure", "configure", "post-configure", "migration"}

var logLevels = map[string]slog.Level{
	"DEBUG": slog.LevelDebug, "INFO": slog.LevelInfo, "WARN": slog.LevelWarn,
	"ERROR": slog.LevelError, "CRITICAL": slog.LevelError + 1,
}

type options struct {
	printBase, printPhases bool
	level                  slog.Level
	lockFile               string
	timeout                time.Duration
}

func (o *options) command() cmdline.Command {
	return cmdline.Command{
		Name:    "os-refresh-config",
		Summary: "Run the scripts of each phase: " + strings.Join(phases, ", ") + ".",
		Flags: []cmdline.Flag{
			cmdline.Switch("--print-base", &o.printBase, "print the folder that holds the phases"),
			cmdline.Switch("--print-phases", &o.printPhases, "print the phases, separated by tabs"),
			cmdline.String("--lockfile", "FILE", &o.lockFile, "keeps two runs apart (default "+o.lockFile+")"),
			{Names: "--timeout", Value: "SECONDS", Help: "end the run after this long", One: func(text string) (err error) {
				o.timeout, err = process.ParseSeconds(text)
				return err
			}},
			{Names: "--log-level", Value: "LEVEL", Help: "DEBUG, INFO, WARN, ERROR or CRITICAL", One: func(text string) error {
				level, known := logLevels[strings.ToUpper(text)]
				if o.level = level; !known {
					return fmt.Errorf("unknown level %q", text)
				}
				return nil
			}},
		},
	}
}

// Main runs the tool and returns its exit status.
func Main(args []string) int {
	o := options{lockFile: "/var/run/os-refresh-config.lock"}
	switch _, status, done := o.command().Parse(args); {
	case done:
		return status
	case o.printBase:
		fmt.Println(baseDir())
		return 0
	case o.printPhases:
		fmt.Println(strings.Join(phases, "\t"))
		return 0
	}
	logging.Setup("os-refresh-config", o.level, "")
	lock, err := filelock.TryOpen(o.lockFile)
	if errors.Is(err, filelock.ErrBusy) {
		slog.Error("another run is in progress", "lockfile", o.lockFile)
		return int(filelock.ErrBusy)
	} else if err != nil {
		return logging.ExitStatus(err)
	}
	defer lock.Close()
	// The content only tells a person who holds the lock.
	_ = lock.Truncate(0)
	fmt.Fprintf(lock, "Locked by pid==%d at %s\n", os.Getpid(), time.Now().Format(time.RFC3339))
	defer func() { _ = lock.Truncate(0) }()
	return logging.ExitStatus(refresh(baseDir(), o.timeout))
}

func baseDir() string {
	if dir, set := os.LookupEnv("OS_REFRESH_CONFIG_BASE_DIR"); set {
		return dir
	}
	const current = "/usr/libexec/os-refresh-config"
	for _, dir := range []string{current, "/opt/stack/os-config-refresh"} {
		if _, err := os.Stat(dir); err == nil {
			return dir
		}
	}
	return current
}

func refresh(base string, timeout time.Duration) error {
	err := runPhases(base, timeout, phases...)
	if err != nil {
		// The handlers get a time limit of their own, since the run's may be spent.
		if err := runPhases(base, timeout, "error"); err != nil {
			slog.Warn("an error handler failed", "error", err)
		}
	}
	return err
}

func runPhases(base string, timeout time.Duration, names ...string) error {
	ctx, cancel := process.WithLimit(context.Background(), timeout)
	defer cancel()
	for _, phase := range names {
		if err := runParts(ctx, filepath.Join(base, phase+".d")); err != nil {
			return fmt.Errorf("phase %s: %w", phase, err)
		}
	}
	return nil
}
