package publish

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/host/filelock"
)

const (
	stampLayout = "-2006.01.02-15.04.05"

	// Commit holds the lock for moments. Whoever holds it this long is some
	// other program, such as a flock(1) around the build, and is not waited for.
	lockPatience = 30 * time.Second
	lockPoll     = 10 * time.Millisecond
)

// Image is a draft and the drafts that describe it, such as its checksums.
type Image struct {
	Draft    *Draft
	Sidecars []*Draft
}

// Discard drops all of the image's drafts.
func (i Image) Discard() {
	for _, d := range i.drafts() {
		d.Discard()
	}
}

func (i Image) drafts() []*Draft { return append([]*Draft{i.Draft}, i.Sidecars...) }

// Policy says what becomes of older files.
type Policy struct {
	// Overwrite removes an older image instead of renaming it.
	Overwrite bool
	// Suffixes names every sidecar that an older image may have.
	Suffixes []string
	// Now dates the new name of an older image.
	Now time.Time
	// Renamed is told that name.
	Renamed func(path string)
}

// Commit names images, which are in dir, and returns how many it named. Then it
// names attachments, which describe them all. Processes that commit to the same
// folder take turns.
func Commit(dir string, images []Image, attachments []*Draft, policy Policy) (int, error) {
	drafts := slices.Clone(attachments)
	for _, image := range images {
		drafts = append(drafts, image.drafts()...)
	}
	// Some filesystems report a lack of space only now.
	for _, d := range drafts {
		if err := d.File.Sync(); err != nil {
			return 0, err
		}
	}
	folder, err := lock(dir)
	if err != nil {
		return 0, err
	}
	defer folder.Close()
	older := policy.retirement(images)
	for _, d := range slices.Backward(attachments) {
		if err := older.retireAttachment(d.path); err != nil {
			return 0, fmt.Errorf("move the older build's %s aside: %w", filepath.Base(d.path), err)
		}
	}
	for i, image := range images {
		if err := older.retireImage(image.Draft.path); err != nil {
			return i, fmt.Errorf("move the older image aside: %w", err)
		}
		for _, d := range image.drafts() {
			if err := d.place(); err != nil {
				return i, err
			}
		}
	}
	for _, d := range attachments {
		if err := d.place(); err != nil {
			return len(images), err
		}
	}
	return len(images), nil
}

func lock(dir string) (*os.File, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	for start := time.Now(); time.Since(start) < lockPatience; time.Sleep(lockPoll) {
		if !errors.Is(filelock.TryLock(folder), filelock.ErrBusy) {
			break
		}
	}
	return folder, nil
}

// Check reports why a file could not be published at path.
func Check(path string, suffixes []string) error {
	longest := 0
	for _, suffix := range append([]string{""}, suffixes...) {
		longest = max(longest, len(filepath.Base(path))+len(stampLayout)+len(suffix))
		if info, err := os.Stat(path + suffix); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s exists and is not a regular file; move it, or choose another name with -o", path+suffix)
		}
	}
	if longest > unix.NAME_MAX {
		return fmt.Errorf("the name %s is too long by %d bytes; choose another with -o", filepath.Base(path), longest-unix.NAME_MAX)
	}
	return nil
}

// CheckFolder reports why nothing could be published in dir, which Create
// makes if it is missing.
func CheckFolder(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !exists(dir):
		return CheckFolder(filepath.Dir(dir))
	case err == nil && !info.IsDir():
		err = unix.ENOTDIR
	default:
		err = unix.Access(dir, unix.R_OK|unix.W_OK|unix.X_OK)
	}
	var space unix.Statfs_t
	if err == nil && unix.Statfs(dir, &space) == nil && space.Blocks > 0 && space.Bfree == 0 {
		err = unix.ENOSPC
	}
	if err != nil {
		return fmt.Errorf("the output folder %s is not writable (%w); choose another with -o", dir, err)
	}
	return nil
}
