package finish

import (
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
