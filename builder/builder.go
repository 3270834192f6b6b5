// Package builder builds an image from elements.
//
// [Build] first makes a plan, which needs no privileges and changes nothing,
// so that every mistake is reported before the first hook runs. It then starts
// the current program again inside a sandbox, where a worker runs the phases,
// writes the outputs and sends events back. Importing this package is all that
// a program needs for that: it takes over the process when it is run under one
// of its private names.
package builder

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/host/hosttool"
)

// Result is what a successful build made.
type Result struct {
	// Outputs are the image files, without those that hooks wrote themselves.
	Outputs []string
}

// HookError is a hook or environment file that failed.
type HookError struct {
	// Element is empty for a hook that another hook made.
	Element string
	// Hook is a path in the element, such as install.d/10-packages.
	Hook      string
	Status    int
	LastLines []string
}

func (e *HookError) Error() string {
	text := fmt.Sprintf("%s failed with status %d", e.Hook, e.Status)
	if e.Element != "" {
		text = "element " + e.Element + ": " + text
	}
	if len(e.LastLines) > 0 {
		text += "; its last lines:\n    " + strings.Join(e.LastLines, "\n    ")
	}
	return text
}

// Build makes one image. Mistakes in the options, elements, layout or host
// come together in a *multierror.Error, and a failed hook as a *HookError.
// observe, which may be nil, is called from one goroutine at a time. Once ctx
// is done, the build ends and leaves nothing behind.
func Build(ctx context.Context, options Options, observe func(Event)) (*Result, error) {
	if observe == nil {
		observe = func(Event) {}
	}
	if options.Env == nil {
		options.Env = os.Environ()
	}
	p, err := makePlan(options, chroot.Check())
	if err != nil {
		return nil, err
	}
	p.announce(observe)

	work, err := workdir.Create(p.workParent)
	if err != nil {
		return nil, fmt.Errorf("make a work folder: %w; set TMP_DIR to a folder that you can write", err)
	}
	started := time.Now()
	defer func() {
		if err := errors.Join(work.Remove(), workdir.HandOver(p.env["DIB_IMAGE_CACHE"], p.env["IMAGE_NAME"], started)); err != nil {
			observe(Event{Kind: Warning, Text: err.Error()})
		}
	}()
	stopEngine, err := p.serveEngine(ctx, work.Path)
	if err != nil {
		return nil, fmt.Errorf("listen for the container engine's requests: %w", err)
	}
	defer stopEngine()
	result, err := runWorker(ctx, job{Options: options, Caller: chroot.CurrentCaller(), WorkDir: work.Path}, work.Lock, observe)
	if result == nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return result, err
}

// runWorker hands a job to a new sandbox and relays its events.
func runWorker(ctx context.Context, j job, lock *os.File, observe func(Event)) (*Result, error) {
	ours, theirs, err := hosttool.SocketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	var crash strings.Builder
	sandbox, err := chroot.Start(ctx, chroot.Worker{
		Args: []string{workerName}, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: &crash,
		Files: []*os.File{theirs, lock},
	})
	theirs.Close()
	if err != nil {
		return nil, err
	}
	var last message
	if gob.NewEncoder(ours).Encode(j) == nil {
		last = relay(gob.NewDecoder(ours), observe)
	}
	exit := sandbox.Wait()
	switch {
	case last.Result != nil:
		return last.Result, nil
	case last.HookError != nil && last.Error != "":
		return nil, fmt.Errorf("%w\n%s", last.HookError, last.Error)
	case last.HookError != nil:
		return nil, last.HookError
	case last.Error != "":
		return nil, errors.New(last.Error)
	}
	return nil, fmt.Errorf("the sandbox ended early (%w), perhaps for lack of memory; try --no-tmpfs\n%s", exit, crash.String())
}

// relay passes events on and returns the message that ends them, if any comes.
func relay(decoder *gob.Decoder, observe func(Event)) message {
	for {
		var m message
		if decoder.Decode(&m) != nil || m.Event == nil {
			return m
		}
		observe(*m.Event)
	}
}
