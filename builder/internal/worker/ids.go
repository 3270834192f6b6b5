package worker

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"

	"github.com/ingot/ingot/builder/internal/cache"
	"github.com/ingot/ingot/builder/internal/finish"
	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/formats/tree"
)

// chooseIDs gives the layout its final ids, before any hook can learn them.
//
// With SOURCE_DATE_EPOCH they follow from the files that will last. Otherwise
// they follow from all files, whose logs and keys are new in every build that
// really ran, so only a repeat of the same build gets the same ids, and with
// them its cached steps and images.
func (b *build) chooseIDs(files *tree.Tree) (err error) {
	seed := sha256.New()
	fmt.Fprintln(seed, b.plan.Arch, b.plan.Names(), b.plan.Disk.Settings())
	switch {
	case b.plan.Reproducible:
		fingerprint, err := finish.Fingerprint(files)
		if err != nil {
			return err
		}
		fmt.Fprintln(seed, b.plan.Time.Unix(), fingerprint)
	case b.cache == nil:
		fmt.Fprintln(seed, rand.Text())
	default:
		fmt.Fprintln(seed, b.treeDigest)
	}
	// Images that differ only in what is still to run must not share ids.
	settings := b.steadySettings()
	maps.DeleteFunc(settings, func(name, _ string) bool { return !cache.DescribesImage(name) })
	fmt.Fprintln(seed, settings.Declare())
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
