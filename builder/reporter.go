package builder

import (
	"encoding/gob"
	"errors"
	"sync"
	"time"

	"github.com/ingot/ingot/builder/internal/hooks"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/text/secret"
)

// message is an event or, once, the worker's outcome.
type message struct {
	Event     *Event
	Result    *Result
	HookError *HookError
	Error     string
}

// reporter is the only way out of the worker, so it hides every secret.
type reporter struct {
	secrets secret.Mask
	mu      sync.Mutex
	encoder *gob.Encoder
	steps   []buildrecord.Step
	// note belongs to the step that is running.
	step, note string
}

func (r *reporter) send(m message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Without a parent to hear it, the sandbox is ending anyway.
	_ = r.encoder.Encode(m)
}

func (r *reporter) emit(event Event) {
	event.Text = r.secrets.Apply(event.Text)
	r.send(message{Event: &event})
}

func (r *reporter) Log(line string) { r.emit(Event{Kind: Log, Text: line}) }

func (r *reporter) Warn(text string) { r.emit(Event{Kind: Warning, Text: text}) }

func (r *reporter) Note(text string) {
	r.note = r.secrets.Apply(text)
	r.Log("cache: " + r.step + ": " + text)
}

func (r *reporter) Progress(label string, done, total int64) {
	r.emit(Event{Kind: Progress, Text: label, Done: done, Total: total})
}

func (r *reporter) Step(name, element string, work func() error) error {
	r.emit(Event{Kind: StepStarted, Text: name, Element: element})
	start := time.Now()
	r.step, r.note = name, ""
	err := work()
	r.timeStep(name, element, time.Since(start))
	r.emit(Event{Kind: StepFinished, Text: name, Element: element, Elapsed: time.Since(start), Failed: err != nil, Note: r.note})
	return err
}

func (r *reporter) Shell(work func() error) error {
	// Time for the parent to clear its status line before the shell prompts.
	const settle = 100 * time.Millisecond
	r.emit(Event{Kind: ShellOpened})
	defer r.emit(Event{Kind: ShellClosed})
	time.Sleep(settle)
	return work()
}

func (r *reporter) finish(result *Result, err error, advice string) {
	failure, hookFailed := errors.AsType[*hooks.Failure](err)
	switch {
	case hookFailed:
		for i, line := range failure.LastLines {
			failure.LastLines[i] = r.secrets.Apply(line)
		}
		r.send(message{HookError: (*HookError)(failure), Error: advice})
	case err != nil && advice != "":
		r.send(message{Error: r.secrets.Apply(err.Error()) + "\n" + advice})
	case err != nil:
		r.send(message{Error: r.secrets.Apply(err.Error())})
	default:
		r.send(message{Result: result})
	}
}
