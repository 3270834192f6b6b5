// Package ingotcli is the ingot command. Each subcommand has a file that turns
// flags into one call and prints the result, and a line in the table below.
package ingotcli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/internal/text/suggest"
	"github.com/ingot/ingot/internal/version"
)

var commands = []func() *cli.Command{
	bootCommand,
	cacheCommand,
	catCommand,
	customizeCommand,
	diffCommand,
	doctorCommand,
	duCommand,
	elementsCommand,
	enrollCommand,
	lintCommand,
	lsCommand,
	newCommand,
	outdatedCommand,
	planCommand,
	sbomCommand,
	schemaCommand,
	testCommand,
	uploadCommand,
}

const (
	exitFailure = 1
	exitUsage   = 2
)

// Main runs ingot with the arguments after the program's name, and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	app := newApp(stdout, stderr)
	args, err := optionsFirst(app, args)
	if err == nil {
		err = app.RunContext(ctx, append([]string{app.Name}, args...))
	}
	if err == nil {
		return 0
	}
	if err.Error() != "" {
		fmt.Fprintln(stderr, "ingot:", err)
	}
	// The failure of another program has a status too, which would mean something else here.
	coded, ok := errors.AsType[cli.ExitCoder](err)
	if _, ofOtherProgram := coded.(*exec.ExitError); ok && !ofOtherProgram {
		return coded.ExitCode()
	}
	return exitFailure
}

// Describe returns the command line, for manuals and completions.
func Describe() *cli.App { return newApp(io.Discard, io.Discard) }

func newApp(stdout, stderr io.Writer) *cli.App {
	app := &cli.App{
		Name:      "ingot",
		Usage:     "tools for golden OpenStack images",
		Version:   version.String(),
		Writer:    stdout,
		ErrWriter: stderr,
		Action:    noCommand,
		// Paths and shell words may hold commas.
		DisableSliceFlagSeparator: true,
		EnableBashCompletion:      true,
		OnUsageError:              onUsageError,
		ExitErrHandler:            func(*cli.Context, error) {}, // Main reports errors
	}
	for _, build := range commands {
		app.Commands = append(app.Commands, build())
	}
	prepare(app.Commands)
	return app
}

func prepare(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError = onUsageError
		// The help command would swallow an element or a file called "help" or "h".
		command.HideHelpCommand = true
		prepare(command.Subcommands)
	}
}

func noCommand(c *cli.Context) error {
	if c.Args().Present() {
		var names []string
		for _, command := range c.App.VisibleCommands() {
			names = append(names, command.Name)
		}
		return usageError(c, fmt.Errorf("unknown command %q: %s", c.Args().First(), suggest.Hint(c.Args().First(), names)))
	}
	return cli.ShowAppHelp(c)
}

func onUsageError(c *cli.Context, err error, _ bool) error { return usageError(c, err) }

// usageError marks a mistake on the command line.
func usageError(c *cli.Context, err error) error {
	return misuse(c.Command.HelpName, err)
}

func misuse(command string, err error) error {
	return cli.Exit(fmt.Sprintf("%v (see %s --help)", err, command), exitUsage)
}

// cloudFlag is shared by the commands that log in to OpenStack.
func cloudFlag() cli.Flag {
	return &cli.StringFlag{Name: "os-cloud", EnvVars: []string{"OS_CLOUD"}, Usage: "log in to `NAME` of clouds.yaml, instead of with the OS_* variables"}
}
