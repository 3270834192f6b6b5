package ext

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
)

// script is a list of debugfs commands.
type script struct {
	text bytes.Buffer
	// alone holds commands with a line break in a name. Only the command
	// line can carry those, one to a run; they run after the others.
	alone []string
}

func (s *script) add(format string, args ...any) {
	fmt.Fprintf(&s.text, format+"\n", args...)
}

// addNaming adds a command whose last word is any text.
func (s *script) addNaming(command, word string) {
	command += ` "` + strings.ReplaceAll(word, `"`, `""`) + `"`
	if strings.ContainsAny(word, "\r\n") {
		s.alone = append(s.alone, command)
		return
	}
	s.add("%s", command)
}

func (w *writer) runScript(ctx context.Context, s *script, stdout io.Writer, flags ...string) error {
	if err := w.writeFile(scriptFile, s.text.Bytes()); err != nil {
		return err
	}
	if err := w.debugfs(ctx, stdout, slices.Concat(flags, []string{"-f", scriptFile})); err != nil {
		return err
	}
	for _, command := range s.alone {
		if err := w.debugfs(ctx, stdout, slices.Concat(flags, []string{"-R", command})); err != nil {
			return err
		}
	}
	return nil
}

// debugfs exits 0 when a command fails, so anything after its banner on
// standard error is an error.
func (w *writer) debugfs(ctx context.Context, stdout io.Writer, args []string) error {
	stderr, err := w.run(ctx, stdout, "debugfs", append(args, diskLink)...)
	if err != nil {
		return err
	}
	if strings.HasPrefix(stderr, "debugfs 1.") {
		_, stderr, _ = strings.Cut(stderr, "\n")
	}
	if stderr != "" {
		return fmt.Errorf("debugfs: %s", mkfs.Summary(stderr))
	}
	return nil
}
