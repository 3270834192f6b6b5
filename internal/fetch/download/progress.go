package download

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

const progressInterval = 200 * time.Millisecond

// ProgressLines returns a Request.Progress that writes throttled lines of the
// form "ingot-progress DONE TOTAL LABEL", which the builder's terminal turns
// into a bar. It writes nothing unless INGOT_PROGRESS is 1.
func ProgressLines(w io.Writer, label string) func(done, total int64) {
	if os.Getenv("INGOT_PROGRESS") != "1" {
		return func(int64, int64) {}
	}
	label = strings.Join(strings.Fields(label), " ")
	var last time.Time
	return func(done, total int64) {
		if done != total && time.Since(last) < progressInterval {
			return
		}
		last = time.Now()
		fmt.Fprintf(w, "ingot-progress %d %d %s\n", done, total, label)
	}
}
