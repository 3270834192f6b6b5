package console

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/ingot/ingot/builder"
)

const (
	// slowStep is the time from which a step keeps a line of its own.
	slowStep       = 500 * time.Millisecond
	redrawInterval = 100 * time.Millisecond
	recentLines    = 20
	barWidth       = 20
	eraseLine      = "\r\x1b[K"
)

// terminal keeps one status line, above which finished steps scroll away.
type terminal struct {
	out     *os.File
	began   time.Time
	stopped chan struct{}

	mu        sync.Mutex
	step      string
	stepBegan time.Time
	// detail is a progress bar if there is one, else the step's latest line.
	detail     string
	inProgress bool
	inShell    bool
	// recent is the end of the log, for a shell that opens after a failure.
	recent []string
	failed bool
}

func newTerminal(out *os.File) *terminal {
	t := &terminal{out: out, began: time.Now(), stopped: make(chan struct{})}
	go func() {
		for {
			select {
			case <-t.stopped:
				return
			case <-time.After(redrawInterval):
				t.redraw()
			}
		}
	}()
	return t
}

func (t *terminal) redraw() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.step == "" || t.inShell {
		return
	}
	width, _, err := term.GetSize(int(t.out.Fd()))
	if err != nil || width < 2 {
		width = 80
	}
	status := fmt.Sprintf("%7s  %s  %s", seconds(time.Since(t.stepBegan)), t.step, t.detail)
	fmt.Fprint(t.out, eraseLine+fit(status, width-1))
}

func (t *terminal) println(text string) { fmt.Fprintln(t.out, eraseLine+text) }

func (t *terminal) observe(event builder.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch event.Kind {
	case builder.Log:
		t.recent = append(t.recent[max(0, len(t.recent)-recentLines+1):], event.Text)
		if !t.inProgress && !event.Routine {
			t.detail = event.Text
		}
	case builder.Notice:
		t.println(event.Text)
	case builder.Warning:
		t.println("WARNING: " + event.Text)
	case builder.StepStarted:
		t.recent = nil
		t.step, t.stepBegan, t.detail, t.inProgress = event.Text, time.Now(), "", false
	case builder.StepFinished:
		t.step, t.failed = "", event.Failed
		if event.Elapsed >= slowStep || event.Failed {
			line := fmt.Sprintf("%7s  %s", seconds(event.Elapsed), stepName(event.Text, event.Element))
			if event.Note != "" {
				line += ": " + event.Note
			}
			t.println(line)
		}
	case builder.Progress:
		t.detail, t.inProgress = bar(event.Done, event.Total)+" "+event.Text, event.Done != event.Total
	case builder.ShellOpened, builder.ShellClosed:
		t.inShell = event.Kind == builder.ShellOpened
		fmt.Fprint(t.out, eraseLine)
		if t.inShell && t.failed {
			t.println(strings.Join(t.recent, "\n"))
		}
	}
}

func (t *terminal) finish(result *builder.Result, err error) {
	close(t.stopped)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.step = ""
	if err != nil {
		t.println(Describe(err))
		return
	}
	for _, file := range result.Outputs {
		t.println("Image file " + file + " created")
	}
	t.println(success + " in " + seconds(time.Since(t.began)))
}

func bar(done, total int64) string {
	if total < 1 {
		return fmt.Sprintf("%d MiB", done>>20)
	}
	filled := int(min(max(done, 0), total) * barWidth / total)
	return fmt.Sprintf("[%s%s] %d/%d MiB", strings.Repeat("#", filled), strings.Repeat("-", barWidth-filled), done>>20, total>>20)
}

// fit makes text safe to redraw: one row, and nothing that moves the cursor.
func fit(text string, width int) string {
	printable := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
	return runewidth.Truncate(printable, width, "")
}

func stepName(step, element string) string {
	if element == "" {
		return step
	}
	return step + " (" + element + ")"
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1fs", d.Seconds()) }
