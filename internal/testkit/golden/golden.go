// Package golden compares generated text with its committed copy.
package golden

import (
	"flag"
	"os"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

var update = flag.Bool("update", false, "rewrite the generated files instead of comparing them")

// Check fails the test unless the file holds text. With -update it writes the file.
func Check(t testing.TB, path, text string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	committed, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := udiff.Unified("committed", "generated", string(committed), text); diff != "" {
		t.Errorf("%s is out of date; if this change is meant, run make generate:\n%s", path, diff)
	}
}
