package workdir

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/ingot/ingot/internal/host/removal"
)

// RemoveAll is removal.All for a large tree in which nothing runs. Some
// filesystems wait for the disk at each file, so it works on many folders at once.
func RemoveAll(top string) error {
	const foldersAtOnce = 32
	var group errgroup.Group
	group.SetLimit(foldersAtOnce)
	var removeFiles func(dir string)
	removeFiles = func(dir string) {
		// Of a mount point, the kernel says that it is busy.
		if !errors.Is(syscall.Rmdir(dir), syscall.ENOTEMPTY) {
			return
		}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if !entry.IsDir() {
				_ = os.Remove(path)
			} else if !group.TryGo(func() error { removeFiles(path); return nil }) {
				removeFiles(path)
			}
		}
	}
	removeFiles(top)
	// What is left is folders, and whatever has an error to report.
	return errors.Join(group.Wait(), removal.All(top))
}
