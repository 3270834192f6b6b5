package release

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestMain(m *testing.M) { site.Main(m) }

// shortest returns the shortest spelling of a flag that none of the others shares.
func shortest(name string, flags []string) string {
	for end := len("--x"); end < len(name); end++ {
		if !slices.ContainsFunc(flags, func(other string) bool {
			return strings.TrimSuffix(other, "=") != name && strings.HasPrefix(other, name[:end])
		}) {
			return name[:end]
		}
	}
	return name
}

// --help stops each tool before it acts. cmd/internal/getopt tests the other commands.
func TestTheAgentKeepsItsFlagsAndTheirAbbreviations(t *testing.T) {
	text, err := os.ReadFile("testdata/agent-flags.txt")
	fixture.Check(t, err)
	s := site.New(t)
	for line := range strings.Lines(string(text)) {
		if line[0] == '#' {
			continue
		}
		tool, list, _ := strings.Cut(line, ":")
		flags := strings.Fields(list)
		for _, flag := range flags {
			name, needsValue := strings.CutSuffix(flag, "=")
			for _, spelling := range slices.Compact([]string{name, shortest(name, flags)}) {
				want := "Usage: "
				if needsValue {
					want = spelling + ": needs a value"
				}
				if output, _ := s.Try("ingot-agent", tool, spelling, "--help"); !strings.Contains(output, want) {
					t.Errorf("%s %s --help does not say %q:\n%s", tool, spelling, want, output)
				}
			}
		}
	}
}
