// Package elementtest runs an element's tests: a build for each of its test
// elements, and its templates against each sample of metadata.
package elementtest

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/ingot/ingot/cmd/internal/authoring/target"
	"github.com/ingot/ingot/internal/host/capture"
)

// Options says how tests are run.
type Options struct {
	// Builder is the path of disk-image-create, or empty for no builds.
	Builder string
	// Base is the distribution for test elements that bring none.
	Base string
	// KeepIn is a folder for images and logs, or empty to discard them.
	KeepIn string
	// Log, if set, gets each build's log as it runs.
	Log io.Writer

	// Samples are further files of metadata.
	Samples []string
	// Update writes what templates render as what is expected.
	Update bool
}

// Case is one test.
type Case struct {
	Element, Name string
	run           func(ctx context.Context, log io.Writer) error
}

// ID is the name by which a test is chosen and reported.
func (c Case) ID() string { return c.Element + "/" + c.Name }

// Result is the outcome of a case.
type Result struct {
	Case
	// Failure is nil if the test passed.
	Failure error
	Log     string
	Elapsed time.Duration
}

// Find lists an element's tests, the quick ones first.
func Find(t target.Target, options Options) ([]Case, error) {
	cases := templateCases(t, options)
	if options.Builder == "" {
		return cases, nil
	}
	tests, err := t.Tests()
	for _, test := range tests {
		b := build{element: t.Name, test: test, options: options}
		cases = append(cases, Case{Element: t.Name, Name: test.Name, run: b.run})
	}
	return cases, err
}

// Run runs the test.
func (c Case) Run(ctx context.Context) Result {
	log, started := &capture.Tail{Limit: longestLog}, time.Now()
	err := c.run(ctx, log)
	return Result{Case: c, Failure: err, Log: log.String(), Elapsed: time.Since(started)}
}

// longestLog keeps a report within what CI systems accept.
const longestLog = 256 << 10

// LastLines returns as much of the log as explains a failure.
func (r Result) LastLines() string {
	const most = 25
	lines := strings.Split(strings.TrimSpace(r.Log), "\n")
	return strings.Join(lines[max(0, len(lines)-most):], "\n")
}
