package hooks

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const aptOutput = `Get:1 http://mirror/debian bookworm InRelease [151 kB]
Need to get 1,500 kB of archives.
Get:1 http://mirror/debian bookworm/main amd64 less amd64 590 [500 kB]
Get:2 http://mirror/debian bookworm/main amd64 nano amd64 7.2 [1,000 kB]
Fetched 1,500 kB in 0s (9 MB/s)
` + "\x1e" + `{"label":"base image","done":1,"total":2}`

type progressLog struct {
	reports []string
}

func (l *progressLog) Progress(label string, done, total int64) {
	l.reports = append(l.reports, fmt.Sprint(label, " ", done, "/", total))
}

// readProgress returns the reports, and the lines that go on to the log.
func readProgress(output string) (reports, logged []string) {
	var parser progressParser
	var log progressLog
	for line := range strings.SplitSeq(output, "\n") {
		if !parser.parse(line, log.Progress) {
			logged = append(logged, line)
		}
	}
	return log.reports, logged
}

func TestProgressIsReadFromOutput(t *testing.T) {
	want := []string{"packages 0/1500000", "packages 500000/1500000", "packages 1500000/1500000", "base image 1/2"}
	if reports, logged := readProgress(aptOutput); !slices.Equal(reports, want) || len(logged) != 5 {
		t.Errorf("reports %q, and logs %q", reports, logged)
	}
}

func FuzzProgress(f *testing.F) {
	f.Add(aptOutput)
	f.Fuzz(func(t *testing.T, output string) {
		_, logged := readProgress(output)
		if !strings.Contains(output, "\x1e") && strings.Join(logged, "\n") != output {
			t.Errorf("the log has only %q", logged)
		}
	})
}
