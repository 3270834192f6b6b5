package release

import (
	"testing"

	"github.com/ingot/ingot/internal/testkit/suites"
)

// make test-all runs the targets, so a test that none selects never runs.
func TestEveryTestHasATarget(t *testing.T) {
	for _, test := range suites.All(t) {
		if test.Target == "" {
			t.Errorf("no make target runs %s of %s", test.Name, test.Dir)
		}
	}
}
