package dibcli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/hashicorp/go-multierror"
	"golang.org/x/sync/errgroup"

	"github.com/ingot/ingot/cmd/internal/imagelist"
	"github.com/ingot/ingot/internal/text/secret"
	"github.com/ingot/ingot/internal/text/shellquote"
)

var errNotStarted = errors.New("not built, because of --stop-on-failure")

// childBuild is one image, built by this program under another of its names.
type childBuild struct {
	*imagelist.Image
	args []string
	err  error
}

// runBuilds returns once every build that it started has cleared up.
func runBuilds(ctx context.Context, builds []*childBuild, parallel int, stopOnFailure bool) error {
	var group errgroup.Group
	var failed atomic.Bool
	group.SetLimit(parallel)
	for _, build := range builds {
		group.Go(func() error {
			if stopOnFailure && failed.Load() || ctx.Err() != nil {
				build.err = errNotStarted
			} else if build.err = build.run(ctx, parallel > 1 && len(builds) > 1); build.err != nil {
				failed.Store(true)
			}
			return nil
		})
	}
	_ = group.Wait()
	if ctx.Err() != nil {
		return statusOf(context.Cause(ctx))
	}
	var failures *multierror.Error
	for _, build := range builds {
		if build.err != nil {
			failures = multierror.Append(failures, fmt.Errorf("image %s: %w", build.Name, build.err))
		}
	}
	return failures.ErrorOrNil()
}

func (b *childBuild) program() string {
	if b.Ramdisk {
		return "ramdisk-image-create"
	}
	return "disk-image-create"
}

func (b *childBuild) run(ctx context.Context, sharesOutput bool) error {
	cmd := exec.CommandContext(ctx, "/proc/self/exe", b.args...)
	cmd.Args[0], cmd.Env = b.program(), os.Environ()
	if b.Clear {
		cmd.Env = cleared(cmd.Env)
	}
	cmd.Env = append(cmd.Env, b.Environment()...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if sharesOutput {
		prefix := "[" + b.Name + "] "
		cmd.Stdin, cmd.Stdout, cmd.Stderr = nil, &prefixer{out: os.Stdout, prefix: prefix}, &prefixer{out: os.Stderr, prefix: prefix}
	}
	fmt.Fprintln(cmd.Stderr, b.describe())

	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	// The kernel sends this when the thread that started the child ends.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return cmd.Run()
}

// describe returns a shell command that does the same, but for its secrets.
func (b *childBuild) describe() string {
	var mask secret.Mask
	mask.Learn(append(os.Environ(), b.Environment()...))
	var words []string
	if b.Clear {
		words = append(words, "env -i")
		for _, entry := range cleared(os.Environ()) {
			name, _, _ := strings.Cut(entry, "=")
			words = append(words, fmt.Sprintf(`%s="$%[1]s"`, name))
		}
	}
	for _, entry := range b.Environment() {
		name, value, _ := strings.Cut(entry, "=")
		words = append(words, shellquote.Quote(name)+"="+shellquote.Quote(mask.Variable(name, value)))
	}
	words = append(words, b.program())
	for _, arg := range b.args {
		words = append(words, shellquote.Quote(mask.Apply(arg)))
	}
	return strings.Join(words, " ")
}

// prefixer writes each whole line in one call, so that the lines of builds do
// not mix. A build ends every line that it prints.
type prefixer struct {
	out     io.Writer
	prefix  string
	pending []byte
}

func (p *prefixer) Write(data []byte) (int, error) {
	p.pending = append(p.pending, data...)
	for {
		line, rest, whole := bytes.Cut(p.pending, []byte("\n"))
		if !whole {
			return len(data), nil
		}
		// A log that cannot be written is no reason to lose the image.
		_, _ = fmt.Fprintf(p.out, "%s%s\n", p.prefix, line)
		p.pending = rest
	}
}
