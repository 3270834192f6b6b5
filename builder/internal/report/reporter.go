// Package report is the only way out of a running build, so it hides every secret.
package report

import (
	"time"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/text/secret"
)

// Kind is builder.EventKind, which documents the values.
type Kind int

// The kinds of event.
const (
	Log Kind = iota
	Notice
	Warning
	StepStarted
	StepFinished
	Progress
	ShellOpened
	ShellClosed
)

// Event is builder.Event, which documents the fields.
type Event struct {
	Kind            Kind
	Text, Element   string
	Elapsed         time.Duration
	Failed, Routine bool
	Cached          bool
	Note            string
	Done, Total     int64
}

// Reporter turns what a build does into events, and keeps an account of its steps.
type Reporter struct {
	// Send is called from several goroutines.
	Send    func(Event)
	Secrets secret.Mask

	steps []buildrecord.Step
	// running is the step in progress.
	running buildrecord.Step
}

func (r *Reporter) emit(event Event) {
	event.Text = r.Secrets.Apply(event.Text)
	r.Send(event)
}

// Log adds a line to the log.
func (r *Reporter) Log(line string) { r.emit(Event{Kind: Log, Text: line}) }

// Routine adds a line to the log that only repeats what the steps' events say.
func (r *Reporter) Routine(line string) { r.emit(Event{Kind: Log, Text: line, Routine: true}) }

// Notice adds a line that is shown even where the log is hidden.
func (r *Reporter) Notice(line string) { r.emit(Event{Kind: Notice, Text: line}) }

// Warn reports a likely mistake.
func (r *Reporter) Warn(text string) { r.emit(Event{Kind: Warning, Text: text}) }

// Progress says how many bytes of a task are done.
func (r *Reporter) Progress(label string, done, total int64) {
	r.emit(Event{Kind: Progress, Text: label, Done: done, Total: total})
}

// Step runs work as one named step of the build.
func (r *Reporter) Step(name, element string, work func() error) error {
	r.emit(Event{Kind: StepStarted, Text: name, Element: element})
	start := time.Now()
	r.running = buildrecord.Step{Name: r.Secrets.Apply(name), Element: element}
	r.running.Causes = []buildrecord.Cause{{Kind: buildrecord.AlwaysRuns}}
	err := work()
	elapsed := time.Since(start)
	r.running.Seconds = elapsed.Round(time.Millisecond).Seconds()
	r.steps = append(r.steps, r.running)
	r.emit(Event{
		Kind: StepFinished, Text: name, Element: element, Elapsed: elapsed, Failed: err != nil,
		Cached: r.running.Cached, Note: r.running.Note(),
	})
	return err
}

// Verdict says whether the running step comes from the cache, and if not, why.
func (r *Reporter) Verdict(verdict buildrecord.Verdict) {
	for i := range verdict.Causes {
		verdict.Causes[i].Name = r.Secrets.Apply(verdict.Causes[i].Name)
	}
	r.running.Verdict = verdict
	if text := verdict.Note(); text != "" {
		r.Routine("cache: " + r.running.Name + ": " + text)
	}
}

// NotKept says why the next build cannot replay the running step.
func (r *Reporter) NotKept(cause buildrecord.Cause) {
	cause.Name = r.Secrets.Apply(cause.Name)
	r.running.NotKept = &cause
	r.Routine("cache: not keeping " + r.running.Name + ", because " + cause.String())
}

// Steps returns the steps that have ended.
func (r *Reporter) Steps() []buildrecord.Step { return r.steps }

// Shell runs work while the terminal is the user's.
func (r *Reporter) Shell(work func() error) error {
	// Time for the parent to clear its status line before the shell prompts.
	const settle = 100 * time.Millisecond
	r.emit(Event{Kind: ShellOpened})
	defer r.emit(Event{Kind: ShellClosed})
	time.Sleep(settle)
	return work()
}
