package console

import (
	"io"
	"strings"
	"time"

	"github.com/ingot/ingot/builder"
)

// success is the last line of a good build; wrappers look for it.
const success = "Build completed successfully"

// lines writes diskimage-builder's log format.
type lines struct {
	out        io.Writer
	timestamps bool
}

func (l *lines) print(text string) {
	var prefix string
	if l.timestamps {
		prefix = time.Now().UTC().Format("2006-01-02 15:04:05.000 | ")
	}
	// A log that cannot be written is no reason to lose the image.
	_, _ = io.WriteString(l.out, prefix+strings.ReplaceAll(text, "\n", "\n"+prefix)+"\n")
}

func (l *lines) observe(event builder.Event) {
	switch event.Kind {
	case builder.Log, builder.Notice:
		l.print(event.Text)
	case builder.Warning:
		l.print("WARNING: " + event.Text)
	case builder.StepFinished:
		if event.Elapsed >= slowStep {
			l.print(stepName(event.Text, event.Element) + " took " + seconds(event.Elapsed))
		}
	}
}

func (l *lines) finish(result *builder.Result, err error) {
	if err != nil {
		l.print(Describe(err))
		return
	}
	for _, file := range result.Outputs {
		l.print("Image file " + file + " created...")
	}
	l.print(success)
}
