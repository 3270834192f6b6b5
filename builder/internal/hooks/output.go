package hooks

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"os"
	"strings"
	"sync"

	"github.com/ingot/ingot/builder/internal/report"
)

const (
	// keptLines is how much of a hook's output a failure repeats.
	keptLines = 20
	// maxLine is where an endless line is cut into pieces.
	maxLine = 1 << 20
	// warningPrefix marks a line that the user sees even when the log is hidden.
	warningPrefix = "Ingot warning: "
)

// Output is the one pipe to which all hooks write. It is never read to its
// end, so a daemon that keeps it open holds nothing up.
type Output struct {
	writer *os.File
	// marker, written after a hook exits, shows that its output has been read.
	marker  string
	drained chan []string

	mu       sync.Mutex
	warnings []string
}

// NewOutput passes every line written by hooks to reporter.
func NewOutput(reporter *report.Reporter) (*Output, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	// Lets a hook that changed user still open /dev/stdout.
	if err := writer.Chmod(0o622); err != nil {
		return nil, err
	}
	o := &Output{writer: writer, marker: rand.Text(), drained: make(chan []string)}
	go o.read(bufio.NewReaderSize(reader, maxLine), reporter)
	return o, nil
}

func (o *Output) read(reader *bufio.Reader, reporter *report.Reporter) {
	var recent []string
	var progress progressParser
	for {
		data, err := reader.ReadSlice('\n')
		if err != nil && err != bufio.ErrBufferFull { //nolint:errorlint // bufio returns it bare
			close(o.drained)
			return
		}
		data, ended := bytes.CutSuffix(data, []byte(o.marker+"\n"))
		if line := visiblePart(string(data)); len(data) > 0 && !progress.parse(line, reporter.Progress) {
			if warning, isWarning := strings.CutPrefix(line, warningPrefix); isWarning {
				reporter.Warn(warning)
				o.mu.Lock()
				o.warnings = append(o.warnings, warning)
				o.mu.Unlock()
			} else {
				reporter.Log(line)
			}
			recent = append(recent[max(0, len(recent)-keptLines+1):], line)
		}
		if ended {
			o.drained <- recent
			recent = nil
		}
	}
}

// visiblePart is what a terminal would leave of a line that redraws itself.
func visiblePart(line string) string {
	line = strings.TrimRight(line, "\r\n")
	return line[strings.LastIndexByte(line, '\r')+1:]
}

// Drain waits until all that was written so far is reported, and returns the
// last lines since the previous call.
func (o *Output) Drain() []string {
	if _, err := o.writer.WriteString(o.marker + "\n"); err != nil {
		return nil
	}
	return <-o.drained
}

// takeWarnings returns the warnings since the previous call.
func (o *Output) takeWarnings() (warnings []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	warnings, o.warnings = o.warnings, nil
	return warnings
}

// File returns the pipe, for commands of the builder's own.
func (o *Output) File() *os.File { return o.writer }
