package workdir

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// RemoveAll is os.RemoveAll for a large tree in which nothing is mounted and
// nothing runs. Some filesystems wait for the disk at each file, so it works on
// many folders at once.
func RemoveAll(top string) error {
	const foldersAtOnce = 32
	var group errgroup.Group
	group.SetLimit(foldersAtOnce)
	var removeFiles func(dir string)
	removeFiles = func(dir string) {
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
	if info, err := os.Lstat(top); err == nil && info.IsDir() {
		removeFiles(top)
	}
	// What is left is folders, and whatever has an error to report.
	return errors.Join(group.Wait(), os.RemoveAll(top))
}
