// Package rootfs makes the builder's own changes to an image's files. Paths
// resolve as they would in a chroot, so no link in the image can send a write
// to the host.
package rootfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	securejoin "github.com/cyphar/filepath-securejoin"

	"github.com/ingot/ingot/internal/host/removal"
)

// Root is the directory that holds an image.
type Root string

// Follow returns the host path of name, following every link.
func (r Root) Follow(name string) (string, error) {
	return securejoin.SecureJoin(string(r), name)
}

// Path is Follow, except for a link in the last place.
func (r Root) Path(name string) (string, error) {
	if filepath.Base(name) == ".." {
		return r.Follow(name)
	}
	dir, err := r.Follow(filepath.Dir(name))
	return filepath.Join(dir, filepath.Base(name)), err
}

// CheckTopFolders refuses a base in which a folder that hooks on the host write
// to by its plain path, as in $TARGET_ROOT/dev, is a link to the host's own.
func (r Root) CheckTopFolders() error {
	for _, name := range []string{"/dev", "/etc", "/proc", "/sys", "/usr", "/var"} {
		target, err := os.Readlink(string(r) + name)
		if err != nil {
			continue
		}
		inImage, _ := r.Follow(name)
		if onHost, _ := securejoin.SecureJoin("/", string(r)+name); onHost != inImage {
			return fmt.Errorf("%s in the base is a link to %s, which would lead hooks to the host's files; use a base in which it is a folder", name, target)
		}
	}
	return nil
}

// Has reports whether name exists, be it as a dangling link.
func (r Root) Has(name string) bool {
	path, err := r.Path(name)
	if err == nil {
		_, err = os.Lstat(path)
	}
	return err == nil
}

// RegularFile returns the host path of name if it is a regular file, which a link to one is not.
func (r Root) RegularFile(name string) (path string, ok bool) {
	path, err := r.Path(name)
	if err != nil {
		return "", false
	}
	info, err := os.Lstat(path)
	return path, err == nil && info.Mode().IsRegular()
}

// maxFileSize is a hundred times a large dpkg status, the most that the builder reads.
const maxFileSize = 256 << 20

// ReadFile returns the content of a regular file. A pipe or a device in its
// place, which might never end, is an error.
func (r Root) ReadFile(name string) ([]byte, error) {
	path, err := r.Follow(name)
	if err != nil {
		return nil, err
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxFileSize:
		return nil, fmt.Errorf("the image's %s is not a regular file of at most %d MiB", name, maxFileSize>>20)
	}
	return os.ReadFile(path)
}

// WriteFile puts a new file in the place of whatever name is.
func (r Root) WriteFile(name string, content []byte, mode fs.FileMode) error {
	if err := errors.Join(r.MkdirAll(filepath.Dir(name)), r.Remove(name)); err != nil {
		return err
	}
	path, err := r.Path(name)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, mode)
}

// MkdirAll makes a directory and its parents.
func (r Root) MkdirAll(name string) error {
	path, err := r.Follow(name)
	if err != nil {
		return err
	}
	return os.MkdirAll(path, 0o755)
}

// Symlink makes name a link to target.
func (r Root) Symlink(target, name string) error {
	path, err := r.Path(name)
	if err != nil {
		return err
	}
	return os.Symlink(target, path)
}

// Remove deletes name with all below it, if it exists. It enters no mount.
func (r Root) Remove(name string) error {
	path, err := r.Path(name)
	if err != nil {
		return err
	}
	return removal.All(path)
}

// Move renames a file, if it exists.
func (r Root) Move(from, to string) error {
	if !r.Has(from) {
		return nil
	}
	source, err := r.Path(from)
	if err != nil {
		return err
	}
	target, err := r.Path(to)
	if err != nil {
		return err
	}
	return os.Rename(source, target)
}
