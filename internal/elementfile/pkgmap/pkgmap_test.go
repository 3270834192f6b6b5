package pkgmap_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/elementfile/pkgmap"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

var findings = map[string]string{
	"\ufeff{\"default\": {\"a\": null}}\r\n": "[] <nil>",
	"":                                       "map:1: not valid JSON",
	"{\n\"default\": {\"a\": \"b\",}\n}":     "map:2: not valid JSON",
	"[]":                                     "map: expected an object",
	"{\"default\": {\n\"a\": [\"b\"]}}":      "[map:2: default.a is ignored: it must be a string",
	`{"release": {"ubuntu": {"a": "b"}}}`:    "[map:1: release.ubuntu.a is ignored: it must be an object] <nil>",
	`{"defaults": {}}`:                       "did you mean default?] <nil>",
}

func TestCheck(t *testing.T) {
	for text, want := range findings {
		fixture.Mentions(t, fmt.Sprint(pkgmap.Check("map", []byte(text))), want)
	}
}

func FuzzCheck(f *testing.F) {
	for text := range findings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := pkgmap.Check("map", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "map:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
