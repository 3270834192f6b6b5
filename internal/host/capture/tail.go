package capture

import (
	"bytes"
	"fmt"
	"strings"
)

// Tail is a writer that keeps only the last Limit bytes.
type Tail struct {
	Limit   int
	kept    bytes.Buffer
	dropped int64
}

func (t *Tail) Write(data []byte) (int, error) {
	t.kept.Write(data)
	t.dropped += int64(len(t.kept.Next(max(0, t.kept.Len()-t.Limit))))
	return len(data), nil
}

// Overflowed reports whether anything was dropped.
func (t *Tail) Overflowed() bool { return t.dropped > 0 }

// Bytes returns what was kept.
func (t *Tail) Bytes() []byte { return t.kept.Bytes() }

// String returns what was kept as valid UTF-8, after a note of what was not.
func (t *Tail) String() string {
	text := strings.ToValidUTF8(t.kept.String(), "\ufffd")
	if t.Overflowed() {
		return fmt.Sprintf("[%d earlier bytes dropped]\n%s", t.dropped, text)
	}
	return text
}
