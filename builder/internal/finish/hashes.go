package finish

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"os"

	"github.com/ingot/ingot/builder/internal/finish/normalise"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/host/parallel"
	"github.com/ingot/ingot/internal/store/snapshot"
)

// sectorSize divides the size of any hole.
const sectorSize = 512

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
		if err == nil && e.Type == tree.Regular && !e.Hashed() {
			err = writeSparse(sum, lasting.Source(&e))
		}
	}
	return [sha256.Size]byte(sum.Sum(nil)), err
}

// writeSparse writes each sector of a sparse file that is not zeros, with its
// offset. Where the holes lie depends on the host's filesystem, and must not count.
func writeSparse(sum io.Writer, path string) error {
	content, err := snapshot.Describe(path)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, extent := range content.Extents {
		data := bufio.NewReaderSize(io.NewSectionReader(file, extent.Offset, extent.Length), 256<<10)
		for done := int64(0); done < extent.Length; done += sectorSize {
			var sector [sectorSize]byte
			if _, err := io.ReadFull(data, sector[:min(sectorSize, extent.Length-done)]); err != nil {
				return fmt.Errorf("read %s: %w", path, err)
			}
			if sector != [sectorSize]byte{} {
				fmt.Fprintf(sum, "%d %s", extent.Offset+done, sector)
			}
		}
	}
	return nil
}
