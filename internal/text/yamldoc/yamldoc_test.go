package yamldoc_test

import (
	"fmt"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/text/yamldoc"
)

func TestInvisibleMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n\tb: c\n":                "indent with spaces",
		"```yaml\na: b\n```\n":        "remove the lines of ```",
		"a: b\nc:\u00a0d\ne: f\n":     "file:2: this line has a no-break space",
		"- a:\u00a0b\n  c: d\n  e: f": "file:1: this line has a no-break space",
	} {
		fixture.Mentions(t, fmt.Sprint(yamldoc.Parse("file", []byte(text)).Err()), want)
	}
}

func TestNoBreakSpaceInATextIsNoMistake(t *testing.T) {
	fixture.Check(t, yamldoc.Parse("file", []byte("a: |\n  note:\u00a0text\n")).Err())
}
