package publish

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	for _, d := range slices.Backward(attachments) {
		if err := os.Remove(d.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
	}
	for i, image := range images {
		if err := policy.retire(image.Draft.path); err != nil {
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

// retire prepares for path to be replaced: an older image gets a dated name,
// and no sidecar stays.
func (p Policy) retire(path string) error {
	if p.Overwrite || !exists(path) {
		return p.eachSidecar(func(suffix string) error { return os.Remove(path + suffix) })
	}
	dated := p.datedName(path)
	// A link keeps the older image in place for readers until it is replaced.
	linked := os.Link(path, dated) == nil
	err := p.eachSidecar(func(suffix string) error { return os.Rename(path+suffix, dated+suffix) })
	if err == nil && !linked {
		err = os.Rename(path, dated)
	}
	if err == nil {
		p.Renamed(dated)
	}
	return err
}

func (p Policy) eachSidecar(act func(suffix string) error) error {
	for _, suffix := range p.Suffixes {
		if err := act(suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// datedName takes the first free second, so that names keep their pattern and
// their order.
func (p Policy) datedName(path string) string {
	extension := filepath.Ext(path)
	for moment := p.Now; ; moment = moment.Add(time.Second) {
		name := strings.TrimSuffix(path, extension) + moment.Format(stampLayout) + extension
		if !exists(name) && !slices.ContainsFunc(p.Suffixes, func(s string) bool { return exists(name + s) }) {
			return name
		}
	}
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

// CheckFolder reports why nothing could be published in dir.
func CheckFolder(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the output folder %s does not exist; create it, or choose another with -o", dir)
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
