package finish

import (
	"crypto/sha256"
	"fmt"

	"github.com/ingot/ingot/builder/internal/finish/normalise"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/host/parallel"
	"github.com/ingot/ingot/internal/store/snapshot"
)

// hashTheRest hashes the files whose entries have no hash yet.
func hashTheRest(files *tree.Tree) error {
	err := parallel.Each(len(files.Entries), func(i int) (err error) {
		if e := &files.Entries[i]; e.Type == tree.Regular && e.HardLink == "" && !e.Hashed() {
			var content snapshot.Content
			if content, err = snapshot.Describe(files.Source(e)); !content.Sparse {
				e.SHA256 = content.Hash
			}
		}
		return err
	})
	furtherNames := map[string][]*tree.Entry{}
	for i := range files.Entries {
		if e := &files.Entries[i]; e.HardLink != "" {
			furtherNames[e.HardLink] = append(furtherNames[e.HardLink], e)
		}
	}
	for i := range files.Entries {
		for _, link := range furtherNames[files.Entries[i].Path] {
			link.SHA256 = files.Entries[i].SHA256
		}
	}
	return err
}

// Fingerprint identifies an unfinished image by the files that will last, so it
// is the same for any two builds that end with the same bytes.
func Fingerprint(files *tree.Tree) ([sha256.Size]byte, error) {
	lasting := &tree.Tree{Dir: files.Dir}
	for _, e := range files.Entries {
		if normalise.Lasts(e.Path) {
			e.HardLink = ""
			lasting.Entries = append(lasting.Entries, e)
		}
	}
	err := hashTheRest(lasting)
	sum := sha256.New()
	for _, e := range lasting.Entries {
		fmt.Fprintf(sum, "%q %d %o %d %d %d %q %x\n", e.Path, e.Type, e.Mode, e.UID, e.GID, e.Size, e.Target, e.SHA256)
	}
	return [sha256.Size]byte(sum.Sum(nil)), err
}
