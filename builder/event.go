package builder

import (
	"time"

	"github.com/ingot/ingot/builder/internal/report"
)

// EventKind says what an Event reports. Later releases may add kinds.
type EventKind int

// The kinds of event, with the fields that each one sets besides Text.
const (
	// Log is a line of the build's log, a hook's or the builder's.
	Log EventKind = iota
	// Notice is a line of the log that the user asked to see.
	Notice
	// Warning is a likely mistake that does not stop the build.
	Warning
	// StepStarted sets Element, if the step is a hook.
	StepStarted
	// StepFinished sets Element, Elapsed, Failed, Cached and Note.
	StepFinished
	// Progress sets Done and Total, in bytes; Total is below 1 if unknown.
	Progress
	// ShellOpened and ShellClosed enclose a shell of break=, which uses this
	// process's standard input and output.
	ShellOpened
	ShellClosed
)

// Event is something that happened in a build. Its text holds no secret.
type Event struct {
	Kind    EventKind
	Text    string
	Element string
	Elapsed time.Duration
	Failed  bool
	// Routine marks a line of the log that only repeats what other events say.
	Routine bool
	// Cached is set for a step that came from the cache.
	Cached bool
	// Note says that a step came from the cache, or why it did not.
	Note        string
	Done, Total int64
}

// publish converts an event of the worker's, whose kinds are in the same order.
func publish(e report.Event) Event {
	return Event{
		Kind: EventKind(e.Kind), Text: e.Text, Element: e.Element, Elapsed: e.Elapsed, Failed: e.Failed,
		Routine: e.Routine, Cached: e.Cached, Note: e.Note, Done: e.Done, Total: e.Total,
	}
}
