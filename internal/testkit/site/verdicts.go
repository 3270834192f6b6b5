package site

import (
	"slices"
	"testing"

	"github.com/ingot/ingot/internal/buildrecord"
)

// Verdicts are the steps in a build's record, with what the cache decided.
type Verdicts struct {
	t     testing.TB
	Steps []buildrecord.Step
}

// Verdicts reads the record of the output with this name.
func (s *Site) Verdicts(name string) Verdicts {
	s.t.Helper()
	record, err := buildrecord.Read(s.Path(name + buildrecord.DirSuffix))
	s.must(err)
	return Verdicts{s.t, record.Steps}
}

// Of returns a step, which must have been part of the build.
func (v Verdicts) Of(step string) buildrecord.Step {
	v.t.Helper()
	i := slices.IndexFunc(v.Steps, func(s buildrecord.Step) bool { return s.Name == step })
	if i < 0 {
		v.t.Fatalf("the record has no step %s: %+v", step, v.Steps)
	}
	return v.Steps[i]
}

// Cached fails the test unless each of the steps came from the cache.
func (v Verdicts) Cached(steps ...string) {
	v.t.Helper()
	for _, name := range steps {
		if step := v.Of(name); !step.Cached {
			v.t.Errorf("%s ran: %+v", name, step.Causes)
		}
	}
}

// Ran fails the test unless the step ran, and this was among the causes.
func (v Verdicts) Ran(step string, kind buildrecord.CauseKind, name string) {
	v.t.Helper()
	if got, want := v.Of(step), (buildrecord.Cause{Kind: kind, Name: name}); got.Cached || !slices.Contains(got.Causes, want) {
		v.t.Errorf("%s should run for the cause %#v, but has %#v", step, want, got.Verdict)
	}
}

// NoneRanInImage fails the test if any step ran in the image.
func (v Verdicts) NoneRanInImage() {
	v.t.Helper()
	for _, step := range v.Steps {
		if step.InImage && !step.Cached {
			v.t.Errorf("%s ran: %+v", step.Name, step.Causes)
		}
	}
}
