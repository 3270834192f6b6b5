package cache

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/store/snapshot"
)

func TestOnlyTheStepsOwnBytesArePrecompressed(t *testing.T) {
	step := storedFiles{pack: filepath.Join(t.TempDir(), "step")}
	store := func(text string) {
		if err := os.WriteFile(step.pack, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	store("this build's file")
	content, err := snapshot.Describe(step.pack)
	if err != nil {
		t.Fatal(err)
	}
	step.contents = []snapshot.Content{content}
	for text, want := range map[string]int{"this build's file": 1, "the file of another build": 0, "cut off": 0} {
		store(text)
		if got := len(slices.Collect(func(yield func(output.Content) bool) { step.each(yield) })); got != want {
			t.Errorf("a pack that holds %q gave %d files, want %d", text, got, want)
		}
	}
}
