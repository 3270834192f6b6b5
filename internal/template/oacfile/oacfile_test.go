package oacfile

import (
	"strings"
	"testing"
)

func TestControlFileErrorsGiveTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"mode: 644":         "leading zero",
		"mode: '0644'":      "without quotes",
		"allow_empty: nope": "true or false",
		"Mode: 0644":        "use allow_empty, mode, owner or group",
		"mode:0644":         `such as "mode: 0600"`,
	} {
		if _, err := Parse("f", []byte(text), AnyID); err == nil || !strings.HasPrefix(err.Error(), "f:1: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("mode: &m 0640\nallow_empty: no\n")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := Parse("f", []byte(text), AnyID); err == nil && c.Mode > 0o777 {
			t.Fatalf("accepted mode %o", c.Mode)
		}
	})
}
