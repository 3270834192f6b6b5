package ingottool

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/host/removal"
)

// removeTrees is "remove-tree PATH...": it deletes folders of the image with
// all below them. The last part of a path may be a pattern. Whatever a hook has
// mounted on, above or below a path is the host's, and stays.
func removeTrees(patterns []string) error {
	dir, err := required("TMP_MOUNT_PATH")
	if err != nil {
		return err
	}
	dir = filepath.Clean(dir)
	mounts, err := chroot.MountPoints(dir)
	if err != nil {
		return err
	}
	for _, pattern := range patterns {
		parent, err := rootfs.Root(dir).Follow(filepath.Dir(pattern))
		if err != nil {
			return err
		}
		if slices.ContainsFunc(mounts, func(point string) bool { return point != dir && strings.HasPrefix(parent+"/", point+"/") }) {
			continue
		}
		entries, _ := os.ReadDir(parent) // What is not there needs no removing.
		for _, entry := range entries {
			matches, err := filepath.Match(filepath.Base(pattern), entry.Name())
			if matches {
				err = removal.All(filepath.Join(parent, entry.Name()))
			}
			if err != nil && !errors.Is(err, removal.ErrMounted) {
				return err
			}
		}
	}
	return nil
}
