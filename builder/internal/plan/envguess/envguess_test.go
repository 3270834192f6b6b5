package envguess

import (
	"os"
	"testing"
)

func TestSource(t *testing.T) {
	t.Chdir(t.TempDir())
	here, _ := os.Getwd()
	const unknown = "?"
	for script, want := range map[string]string{
		"export X=${X:-a}":                                    "a",
		"X=a":                                                 unknown,
		"X=$GIVEN\r\nexport X\r\n":                            "g",
		"export X=$(uname)":                                   unknown,
		"Y=$(uname)\nexport X=a$Y":                            unknown,
		"Y=$(uname)\nexport X=a":                              "a",
		"export X=$(uname)\nX=b":                              "b",
		"export X=$(uname)\nif false; then X=b; fi":           unknown,
		"export X=a\nif [ -e /etc ]; then X=b; fi":            unknown,
		"export X=a\nif grep -q a /etc/passwd; then X=b; fi":  unknown,
		"case $GIVEN in g) export X=b;; *) export X=c;; esac": "b",
		"echo a >$HERE/made; touch $HERE/made\nexport X=a":    "a",
		"export X=$(<$HERE/made)":                             unknown,
		"if then":                                             unknown,
	} {
		shell, err := New([]string{"GIVEN=g", "HERE=" + here, "PATH=" + os.Getenv("PATH")})
		if err != nil {
			t.Fatal(err)
		}
		shell.Source([]byte(script))
		got, known := shell.Lookup("X")
		if !known {
			got = unknown
		}
		if got != want {
			t.Errorf("%q gives %q; want %q", script, got, want)
		}
	}
	if _, err := os.Stat("made"); err == nil {
		t.Error("a script wrote a file")
	}
}
