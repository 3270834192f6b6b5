// Package worker carries out a plan in a sandbox. Start is the parent's half:
// it runs the program again there, where Main runs the phases, has the image
// finished and exported, and sends events back.
package worker

import (
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/ingot/ingot/builder/internal/plan"
	"github.com/ingot/ingot/builder/internal/report"
	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/host/hosttool"
)

// Names under which a build runs the program again.
const (
	Name     = "ingot-worker"
	ToolName = "ingot-tool"
)

// The worker's descriptors, in the order Start passes them.
const (
	parentFD = 3
	lockFD   = 4
)

// job is the parent's one message to the worker.
type job struct {
	Plan    *plan.Plan
	Caller  chroot.Caller
	WorkDir string
}

// message is an event or, once, the worker's outcome.
type message struct {
	Event *report.Event
	// Ended is set for the outcome, which is Outputs or Failure.
	Ended   bool
	Outputs []string
	Failure *failure
}

// EngineDir is where the parent listens for requests to a container engine.
func EngineDir(workDir string) string { return filepath.Join(workDir, "engine") }

// Start has a new sandbox carry out the plan, and relays its events until it ends.
func Start(ctx context.Context, p *plan.Plan, work *workdir.Dir, observe func(report.Event)) (outputs []string, err error) {
	ours, theirs, err := hosttool.SocketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	var crash strings.Builder
	sandbox, err := chroot.Start(ctx, chroot.Worker{
		Args: []string{Name}, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: &crash,
		Files: []*os.File{theirs, work.Lock},
	})
	theirs.Close()
	if err != nil {
		return nil, err
	}
	var last message
	if gob.NewEncoder(ours).Encode(job{Plan: p, Caller: chroot.CurrentCaller(), WorkDir: work.Path}) == nil {
		last = relay(gob.NewDecoder(ours), observe)
	}
	ours.Close()
	switch exit := sandbox.Wait(); {
	case !last.Ended:
		return nil, fmt.Errorf("the sandbox ended early (%w), perhaps for lack of memory; try --no-tmpfs\n%s", exit, crash.String())
	case last.Failure != nil:
		return nil, last.Failure
	}
	return last.Outputs, nil
}

// relay passes events on and returns the message that ends them, if any comes.
func relay(decoder *gob.Decoder, observe func(report.Event)) message {
	for {
		var m message
		if decoder.Decode(&m) != nil || m.Event == nil {
			return m
		}
		observe(*m.Event)
	}
}

// Main is the program in the sandbox. It returns the exit status.
func Main() int {
	// The lists of a large tree are most of the heap, which would else be twice their size.
	debug.SetGCPercent(40)
	syscall.CloseOnExec(parentFD)
	syscall.CloseOnExec(lockFD)
	parent := os.NewFile(parentFD, "parent")
	var j job
	if err := gob.NewDecoder(parent).Decode(&j); err != nil {
		fmt.Fprintln(os.Stderr, "read the job:", err)
		return 1
	}
	// The worker's own downloads need the build's proxy and certificates, which
	// need not be those of the program that called Build.
	for name, value := range j.Plan.Call.Env {
		_ = os.Setenv(name, value)
	}
	encoder := gob.NewEncoder(parent) // It is safe for concurrent use.
	send := func(m message) {
		// Without a parent to hear it, the sandbox is ending anyway.
		_ = encoder.Encode(m)
	}
	reporter := &report.Reporter{Send: func(event report.Event) { send(message{Event: &event}) }}
	reporter.Secrets.Learn(j.Plan.Call.Env.With(j.Plan.Env).List())
	reporter.Secrets.LearnPublic(j.Plan.Names()...)
	for _, file := range j.Plan.SecretFiles {
		reporter.Secrets.LearnFile(file.Content)
	}
	b := &build{plan: j.Plan, caller: j.Caller, workDir: j.WorkDir, report: reporter}
	outputs, err := b.run()
	send(message{Ended: true, Outputs: outputs, Failure: pack(err, b.advice(err), reporter.Secrets.Apply)})
	return 0
}
