// Package dibcli is the command lines of diskimage-builder's programs.
package dibcli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/console"
	"github.com/ingot/ingot/cmd/internal/getopt"
	"github.com/ingot/ingot/internal/version"
)

// commands maps each name of the program to its command line, which is also
// given the arguments as they were typed.
var commands = map[string]func(args []string) *cli.App{
	"disk-image-create":    diskImageCreate,
	"ramdisk-image-create": ramdiskImageCreate,
	"diskimage-builder":    diskimageBuilder,
	"dib-lint":             dibLint,
	"element-info":         elementInfo,
}

// Describe returns each command line, for manuals and completions.
func Describe() (apps []*cli.App) {
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		apps = append(apps, commands[name](nil))
	}
	return apps
}

// exitStatus ends the program after a failure that has been shown already.
// It is a [cli.ExitCoder] with nothing to say, so it also ends ingot.
type exitStatus int

func (exitStatus) Error() string { return "" }

func (s exitStatus) ExitCode() int { return int(s) }

// Main runs the command that args[0] names and returns its exit status.
func Main(args []string) int {
	ctx, stop := untilSignal()
	defer stop()
	command, known := commands[filepath.Base(args[0])]
	if !known {
		command = diskImageCreate
	}
	err := run(ctx, command(args[1:]), args[1:])
	if status, shown := errors.AsType[exitStatus](err); shown {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, console.Describe(err))
		return 1
	}
	return 0
}

func run(ctx context.Context, app *cli.App, args []string) error {
	var showHelp, showVersion bool
	app.Flags = append(app.Flags,
		&cli.BoolFlag{Name: "help", Aliases: []string{"h"}, Usage: "show this help", Destination: &showHelp, DisableDefaultText: true},
		&cli.BoolFlag{Name: "version", Usage: "show the version", Destination: &showVersion, DisableDefaultText: true},
	)
	// The library's own help command would swallow an element called "help".
	app.HideHelp, app.HideVersion, app.DisableSliceFlagSeparator = true, true, true
	app.ExitErrHandler = func(*cli.Context, error) {}
	action := app.Action
	app.Action = func(c *cli.Context) error {
		switch {
		case showHelp:
			return cli.ShowAppHelp(c)
		case showVersion:
			_, err := fmt.Fprintln(app.Writer, version.String())
			return err
		}
		return action(c)
	}
	ordered, err := getopt.OptionsFirst(app.Name, app.Flags, args)
	if err != nil {
		return fmt.Errorf("%w; see %s --help", err, app.Name)
	}
	return app.RunContext(ctx, append([]string{app.Name}, ordered...))
}

// interruption is the cause of a context that a signal has ended.
type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string { return "the build was stopped: " + i.signal.String() }

func untilSignal() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		// nohup and background jobs ask for these to be ignored.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	// A reader of the log that goes away must not end the build before it clears up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		select {
		case s := <-signals:
			cancel(interruption{s.(syscall.Signal)})
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}
