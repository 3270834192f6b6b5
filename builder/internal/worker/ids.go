package worker

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"

	"github.com/ingot/ingot/builder/internal/cache"
	"github.com/ingot/ingot/builder/internal/workdir"
)

// chooseIDs gives the layout its final ids, before any hook can learn them.
//
// With SOURCE_DATE_EPOCH they follow from the request alone. Otherwise they
// follow from the tree, whose logs and keys are new in every build that really
// ran, so only a repeat of the same build gets the same ids, and with them its
// cached steps and images.
func (b *build) chooseIDs() (err error) {
	seed := sha256.New()
	fmt.Fprintln(seed, b.plan.Arch, b.plan.Names(), b.plan.Disk.Settings(), b.env["DIB_RELEASE"])
	switch {
	case b.plan.Reproducible:
		fmt.Fprintln(seed, b.plan.Time.Unix())
	case b.cache == nil:
		fmt.Fprintln(seed, rand.Text())
	default:
		tree, err := b.cache.TreeDigest()
		if err != nil {
			return err
		}
		settings := b.initialSettings()
		maps.DeleteFunc(settings, func(name, _ string) bool { return !cache.DescribesImage(name) })
		fmt.Fprintln(seed, tree, settings.Declare())
	}
	// Images that differ only in what is still to run must not share ids.
	hooks := os.DirFS(workdir.Hooks)
	for _, pattern := range []string{"pre-finalise.d/*", "finalise.d/*", "cleanup.d/*"} {
		names, _ := fs.Glob(hooks, pattern)
		for _, name := range names {
			content, _ := fs.ReadFile(hooks, name)
			fmt.Fprintf(seed, "%q %q\n", name, content)
		}
	}
	b.idSeed = [32]byte(seed.Sum(nil))
	b.layout, err = b.plan.Disk.WithIDs(b.idSeed)
	return err
}
