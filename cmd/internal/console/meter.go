package console

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

const logLineInterval = 10 * time.Second

// Meter shows the progress of transfers outside a build: as a bar on a
// terminal, and as a line now and then in a log.
type Meter struct {
	mu  sync.Mutex
	out io.Writer
	// width is 0 for a log.
	width int
	shown time.Time
}

// NewMeter returns a meter that is safe for concurrent use.
func NewMeter(out io.Writer) *Meter {
	m := &Meter{out: out, shown: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		if m.width, _, _ = term.GetSize(int(file.Fd())); m.width < 2 {
			m.width = 80
		}
		m.shown = time.Time{}
	}
	return m
}

// Progress shows how many bytes of a task are done.
func (m *Meter) Progress(task string, done, total int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch elapsed := time.Since(m.shown); {
	case m.width > 0 && (elapsed >= redrawInterval || done == total):
		fmt.Fprint(m.out, eraseLine+fit(bar(done, total)+" "+task, m.width-1))
	case m.width == 0 && elapsed >= logLineInterval:
		fmt.Fprintln(m.out, bar(done, total), task)
	default:
		return
	}
	m.shown = time.Now()
}

// Status shows the state of work that has no measure. Empty text removes it.
func (m *Meter) Status(text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.width > 0 {
		fmt.Fprint(m.out, eraseLine+fit(text, m.width-1))
	} else if text != "" && time.Since(m.shown) >= logLineInterval {
		fmt.Fprintln(m.out, "ingot:", text)
		m.shown = time.Now()
	}
}

// Println writes a line in place of the bar.
func (m *Meter) Println(line string) { m.write(line + "\n") }

// Close removes the bar.
func (m *Meter) Close() { m.write("") }

func (m *Meter) write(text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.width > 0 {
		text = eraseLine + text
	}
	fmt.Fprint(m.out, text)
}
