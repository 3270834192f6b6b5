package pkglist_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/elementfile/pkglist"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

func lookup(variable string) (string, bool) {
	value, set := map[string]string{"ARCH": "arm64", "A": "1"}[variable]
	return value, set
}

func squash(t *testing.T, texts []string) string {
	var lists []pkglist.List
	for _, text := range texts {
		entries, _, err := pkglist.Parse("list", []byte(text))
		fixture.Check(t, err)
		lists = append(lists, pkglist.List{Element: "e", Entries: entries})
	}
	plan, err := pkglist.Squash(lists, lookup)
	fixture.Check(t, err)
	text, err := json.Marshal(plan["install.d"])
	fixture.Check(t, err)
	return strings.NewReplacer(`,"e"]`, "", `["`, "", `"`, "").Replace(string(text))
}

func TestSquashIsTheSameInEitherOrder(t *testing.T) {
	for _, test := range [][3]string{
		{"x:", "x: {uninstall: true}", "{install:[x],uninstall:[]}"},
		{"x:", "x: {build-only: true}", "{install:[x],uninstall:[]}"},
		{"x: {uninstall: true}", "x: {build-only: true}", "{install:[x],uninstall:[x]}"},
		{"x: {when: A = 2}", "x: {uninstall: true}", "{install:[],uninstall:[x]}"},
		{"x: {phase: pre-install.d}", "x: {uninstall: true}", "{install:[],uninstall:[x]}"},
		{"x: [{when: A = 1, build-only: 1}, {when: A = 2}]", "", "{install:[x],uninstall:[x]}"},
		{"x: {arch: 'amd64, arm64'}", "y: {not-arch: [amd64, arm64]}", "{install:[x],uninstall:[]}"},
		{"x: &o {uninstall: 1, arch: i386}\ny: {<<: *o, arch: arm64}", "# nothing", "{install:[],uninstall:[y]}"},
		{"x: {arch: i386, when: UNSET = 1}", "z: false\n1.10: ''\nw: []", "{install:[1.10,w,z],uninstall:[]}"},
	} {
		texts := test[:2]
		for range 2 {
			if got := squash(t, texts); got != test[2] {
				t.Errorf("%q: got %s, want %s", texts, got, test[2])
			}
			slices.Reverse(texts)
		}
	}
}

var (
	mistakes = map[string]string{
		"- x\n- y":                    `list:1: expected one "package:" on each line`,
		"x\ny":                        `list:1: expected one "package:" on each line`,
		"x:\n\tphase: a":              "line 2: found character that cannot start any token; indent with spaces",
		"x: 1.2":                      `list:1: expected nothing after "x:"`,
		"x:\n  phase: [a]":            "list:2: phase must be a single value",
		"x: {arch: a, not-arch: b}":   "both arch and not-arch",
		"x:\n  when: [A = 1, $B = 2]": `list:2: when must be`,
	}
	oddities = map[string]string{
		"x: {phase: post-install}":    "did you mean post-install.d?",
		"x: {uninstall: false}":       "x is removed despite",
		"x: {when: A == 1}":           "write = in place of ==",
		"x: {arch: a}\nx: {arch: b}":  "list:2: x is repeated, so line 1 is ignored",
		"x:\n  build_only: true":      "did you mean build-only?",
		"x:\nphase: {colour: purple}": "use one of phase, uninstall",
	}
)

func TestParseExplains(t *testing.T) {
	for text, want := range mistakes {
		_, _, err := pkglist.Parse("list", []byte(text))
		fixture.Mentions(t, fmt.Sprint(err), want)
	}
	for text, want := range oddities {
		_, warnings, err := pkglist.Parse("list", []byte(text))
		fixture.Check(t, err)
		fixture.Mentions(t, strings.Join(warnings, "\n"), want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("x: &x {<<: [*x, *x], when: *x}")
	for _, texts := range []map[string]string{mistakes, oddities} {
		for text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries, _, err := pkglist.Parse("list", []byte(text))
		if err == nil {
			_, err = pkglist.Squash([]pkglist.List{{Entries: entries}}, lookup)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "list:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
