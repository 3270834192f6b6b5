package download

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

const progressInterval = 200 * time.Millisecond

// Report is one report of progress, from a tool that a hook runs to the builder.
type Report struct {
	Label string `json:"label"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

// reportMark is ASCII's record separator, which starts a JSON text among others in RFC 7464.
const reportMark = "\x1e"

// ReadReport decodes a line of a hook's output, if ProgressLines wrote it.
func ReadReport(line string) (report Report, isReport bool) {
	text, marked := strings.CutPrefix(line, reportMark)
	isReport = marked && json.Unmarshal([]byte(text), &report) == nil
	return report, isReport
}

// ProgressLines returns a Request.Progress that writes throttled reports, which
// the builder's terminal turns into a bar. It writes nothing unless
// INGOT_PROGRESS is 1.
func ProgressLines(w io.Writer, label string) func(done, total int64) {
	if os.Getenv("INGOT_PROGRESS") != "1" {
		return func(int64, int64) {}
	}
	var last time.Time
	return func(done, total int64) {
		if done != total && time.Since(last) < progressInterval {
			return
		}
		last = time.Now()
		// A string and numbers cannot fail to encode.
		text, _ := json.Marshal(Report{label, done, total})
		fmt.Fprintf(w, "%s%s\n", reportMark, text)
	}
}
