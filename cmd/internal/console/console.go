// Package console shows a build's events: as timestamped lines in a pipe or a
// log file, and as steps with progress bars on a terminal.
package console

import (
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/go-multierror"
	"golang.org/x/term"

	"github.com/ingot/ingot/builder"
)

// view is one way to show a build.
type view interface {
	observe(builder.Event)
	finish(*builder.Result, error)
}

// Options says where a build is shown.
type Options struct {
	LogFile string
	// Quiet keeps the build off standard output.
	Quiet bool
	// Plain asks for the log's lines on a terminal too.
	Plain        bool
	NoTimestamps bool
}

// Console shows one build.
type Console struct {
	views   []view
	logFile *os.File
	quiet   bool
	// modes is how the terminal was before a shell of break= made it raw.
	modes   *term.State
	inShell bool
}

// Open starts to show a build.
func Open(options Options) (*Console, error) {
	c := &Console{quiet: options.Quiet}
	c.modes, _ = term.GetState(int(os.Stdin.Fd()))
	if options.LogFile != "" {
		var err error
		if c.logFile, err = os.OpenFile(options.LogFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err != nil {
			return nil, fmt.Errorf("--logfile: %w; name a file in a folder that you can write", err)
		}
		fmt.Println("Output logs going to: " + options.LogFile)
		c.views = append(c.views, &lines{out: c.logFile, timestamps: !options.NoTimestamps})
	}
	switch {
	case options.Quiet:
	case options.Plain || !term.IsTerminal(int(os.Stdout.Fd())) || os.Getenv("TERM") == "dumb":
		c.views = append(c.views, &lines{out: os.Stdout, timestamps: !options.NoTimestamps})
	default:
		c.views = append(c.views, newTerminal(os.Stdout))
	}
	return c, nil
}

// Observe shows an event.
func (c *Console) Observe(event builder.Event) {
	if event.Kind == builder.ShellOpened || event.Kind == builder.ShellClosed {
		c.inShell = event.Kind == builder.ShellOpened
	}
	for _, v := range c.views {
		v.observe(event)
	}
}

// Finish shows how the build ended. A failure is shown even when quiet.
func (c *Console) Finish(result *builder.Result, err error) {
	if c.inShell && c.modes != nil {
		// The sandbox was ended before it could do this itself.
		_ = term.Restore(int(os.Stdin.Fd()), c.modes)
	}
	for _, v := range c.views {
		v.finish(result, err)
	}
	if c.quiet && err != nil {
		fmt.Fprintln(os.Stderr, Describe(err))
	}
	if c.logFile != nil {
		c.logFile.Close()
	}
}

// Describe words an error for the user, one "ERROR:" to each mistake in it.
func Describe(err error) string {
	var described []string
	mistakes := []error{err}
	if all, ok := multierror.Flatten(err).(*multierror.Error); ok { //nolint:errorlint // a wrapped list has a context to keep
		mistakes = all.Errors
	}
	for _, mistake := range mistakes {
		described = append(described, "ERROR: "+mistake.Error())
	}
	return strings.Join(described, "\n")
}
