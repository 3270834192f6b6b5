package cache

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

// A step that opens a file which is not built in is not pushed, nor is any after it.
func TestShippedFilesAreBuiltInUntilTheyAreAltered(t *testing.T) {
	catalog, err := elements.Open("")
	fixture.Check(t, err)
	for _, distribution := range []string{"debian", "ubuntu-minimal", "fedora", "rocky-container"} {
		set, err := catalog.Resolve([]string{distribution, "vm", "block-device-efi"})
		fixture.Check(t, err)
		hooks := newHooksTree(t.TempDir(), set)
		fixture.Check(t, set.Merge(hooks.dir))
		fixture.Check(t, hooks.refresh())
		var shipped []string
		for _, file := range hooks.files {
			if _, owned := set.Owner(file.path); owned && file.mode.IsRegular() {
				shipped = append(shipped, file.path)
				if !hooks.isBuiltIn(file.path) {
					t.Errorf("%s: %s is not built in", distribution, file.path)
				}
				fixture.Check(t, os.WriteFile(filepath.Join(hooks.dir, file.path), []byte("altered\x00"), 0o644))
			}
		}
		hooks.stale = true
		fixture.Check(t, hooks.refresh())
		if len(shipped) == 0 {
			t.Fatalf("%s has no files", distribution)
		}
		for _, name := range shipped {
			if hooks.isBuiltIn(name) {
				t.Errorf("%s: the altered %s is built in", distribution, name)
			}
		}
	}
}
