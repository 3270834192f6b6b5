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
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/go-multierror"

	"github.com/ingot/ingot/builder/internal/base/engine"
	"github.com/ingot/ingot/builder/internal/hooks"
	"github.com/ingot/ingot/builder/internal/plan"
	"github.com/ingot/ingot/builder/internal/report"
	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/builder/internal/worker"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/version"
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

func (e *HookError) Error() string { return (*hooks.Failure)(e).Error() }

// Build makes one image. Mistakes in the options, elements, layout or host
// come together in a *multierror.Error, and a failed hook as a *HookError.
// observe, which may be nil, is called from one goroutine at a time. Once ctx
// is done, the build ends and leaves nothing behind.
func Build(ctx context.Context, options Options, observe func(Event)) (*Result, error) {
	if observe == nil {
		observe = func(Event) {}
	}
	p, err := plan.Make(options.request())
	if err = multierror.Append(err, chroot.Check()).ErrorOrNil(); err != nil {
		return nil, err
	}
	announce(p, observe)

	// Hooks write beside the outputs too.
	if dir, _ := filepath.Split(p.Name); dir != "" {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, fmt.Errorf("make the output folder: %w; choose another with -o", err)
		}
	}
	work, err := workdir.Create(p.Host.WorkParent)
	if err != nil {
		return nil, fmt.Errorf("make a work folder: %w; set TMP_DIR to a folder that you can write", err)
	}
	started := time.Now()
	defer func() {
		if err := errors.Join(work.Remove(), workdir.HandOver(p.Cache.Dir, p.Name, started)); err != nil {
			observe(Event{Kind: Warning, Text: err.Error()})
		}
	}()
	// These elements may have a container engine run outside the sandbox.
	if p.Has("containerfile", "docker") {
		stop, err := engine.Serve(ctx, worker.EngineDir(work.Path), p.Call.Env.List())
		if err != nil {
			return nil, fmt.Errorf("listen for the container engine's requests: %w", err)
		}
		defer stop()
	}
	explainKill := workdir.WatchMemory()
	outputs, err := worker.Start(ctx, p, work, func(event report.Event) { observe(publish(event)) })
	switch {
	case err == nil:
		return &Result{Outputs: outputs}, nil
	case ctx.Err() != nil:
		// systemd stops a unit in which the kernel has killed a process.
		return nil, explainKill(context.Cause(ctx))
	}
	return nil, explainKill(withHookError(err))
}

func announce(p *plan.Plan, observe func(Event)) {
	observe(Event{Kind: Log, Text: "diskimage-builder version " + version.String() + " (Ingot)"})
	observe(Event{Kind: Log, Text: "Building elements: " + strings.Join(p.Requested, " ")})
	observe(Event{Kind: Log, Text: "Expanded element dependencies to: " + strings.Join(p.Names(), " ")})
	for _, warning := range p.Warnings {
		observe(Event{Kind: Warning, Text: warning})
	}
}

// withHookError gives a hook's failure its public type, and keeps the advice after it.
func withHookError(err error) error {
	failure, hookFailed := errors.AsType[*hooks.Failure](err)
	if !hookFailed {
		return err
	}
	if advice := strings.TrimPrefix(err.Error(), failure.Error()); advice != "" {
		return fmt.Errorf("%w%s", (*HookError)(failure), advice)
	}
	return (*HookError)(failure)
}
