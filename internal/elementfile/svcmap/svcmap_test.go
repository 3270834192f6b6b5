package svcmap_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/elementfile/svcmap"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

const sample = "web:\n  default: www\n  redhat: httpd\n  fedora: f\nplain:\n"

func TestDistributionBeatsFamilyBeatsDefault(t *testing.T) {
	services := svcmap.Map{}
	_, err := services.Add("map", []byte(sample))
	fixture.Check(t, err)
	for distro, want := range map[string]string{"fedora": "f", "rocky": "httpd", "debian": "www", "": "www"} {
		if got := services.For(distro); got["web"] != want || got["plain"] != "plain" {
			t.Errorf("%s: got %v, want web as %s", distro, got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"web: httpd":                `map:1: expected "default: name"`,
		"web:\n  default: [a]":      "map:2: default must be a single value",
		`web: {default: "a\nb: c"}`: "must be one line",
	} {
		_, err := svcmap.Map{}.Add("map", []byte(text))
		fixture.Mentions(t, fmt.Sprint(err), want)
	}
}

func TestMisspeltKeyGetsAWarning(t *testing.T) {
	warnings, err := svcmap.Map{}.Add("map", []byte("web:\n  RedHat: httpd\n  alpine: apache2\n  debian: apache2\n"))
	fixture.Check(t, err)
	if want := `map:2: "RedHat" is no known distribution or family: did you mean redhat?`; strings.Join(warnings, "\n") != want {
		t.Errorf("got %q, want %q", warnings, want)
	}
}

func FuzzAdd(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := (svcmap.Map{}).Add("map", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "map:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
