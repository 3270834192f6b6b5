package ingottool

import (
	"strings"
	"testing"
)

func FuzzAptPins(f *testing.F) {
	f.Add(`{"packages": [{"package": "libc6:amd64", "version": "1:2.36-9+deb12u1~x"}]}`)
	f.Add(`{"packages": [{"package": "a\nPin: b", "version": "1"}]}`)
	f.Fuzz(func(t *testing.T, manifest string) {
		pins, err := aptPins([]byte(manifest))
		if err == nil && strings.Count(pins, "\n") != 4*strings.Count(pins, "Pin-Priority: 1001\n\n") {
			t.Errorf("a value has added lines: %q", pins)
		}
	})
}

func TestDracutModules(t *testing.T) {
	got, err := dracutModules([]byte("- name: lvm\r\n  packages: [lvm2, a b]\r\n\r\n- name: network\r\n"))
	if want := "lvm lvm2 a b\nnetwork\n"; got != want || err != nil {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
	if _, err := dracutModules([]byte("- packages: [lvm2]")); err == nil {
		t.Error("a module needs no name")
	}
}

func FuzzDracutModules(f *testing.F) {
	f.Add("- name: lvm\n  packages: [\"a\\n\\nb\"]")
	f.Fuzz(func(t *testing.T, document string) {
		if lines, _ := dracutModules([]byte(document)); strings.Contains("\n"+lines, "\n\n") {
			t.Errorf("a line has no module: %q", lines)
		}
	})
}
