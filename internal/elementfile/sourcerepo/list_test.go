package sourcerepo

import (
	"strings"
	"testing"
)

// Fetching is tested through the element, in builder/internal/hooks/ingottool.

func TestParseExpandsLikeAShell(t *testing.T) {
	t.Setenv("VERSION", "1 2")
	got, err := Parse("list", []byte("# c\n${NOTHING:-}\na\ttar \"/x $VERSION\" $(echo u)/${NOTHING:-v} * # why"))
	want := Repository{Name: "a", Type: Tar, Dest: "/x 1 2", Location: "u/v", Ref: "*", At: "list:3"}
	if err != nil || len(got) != 1 || got[0] != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestPublicLocation(t *testing.T) {
	for location, want := range map[string]string{
		"https://token@example.org/a.git?key=1": "https://example.org/a.git",
		"ssh://me:secret@example.org/a":         "ssh://example.org/a",
		"ssh://git@example.org:29418/a":         "ssh://git@example.org:29418/a",
		"git@example.org:a/b":                   "git@example.org:a/b",
	} {
		if got := (Repository{Location: location}).PublicLocation(); got != want {
			t.Errorf("%s became %s, want %s", location, got, want)
		}
	}
}

// FuzzWords starts after bash, which must not be given random text to run.
func FuzzWords(f *testing.F) {
	f.Add("a git /a https://example.org/~me/a.git main", "https://mirror.example.org/")
	f.Fuzz(func(t *testing.T, line, base string) {
		r, err := fromWords(strings.Fields(line))
		if err == nil {
			r, err = r.With(Overrides{GitBase: base})
		}
		if err == nil && r.Type != Package && (r.Dest[0] != '/' || r.Location[0] == '-') {
			t.Errorf("accepted %+v, shown as %s", r, r.PublicLocation())
		}
	})
}
