// Package removal deletes trees, and stops at whatever is mounted in them. A
// hook may have mounted a folder of the host anywhere in a build.
package removal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// ErrMounted matches the error for a mount point, which stays with all that is in it.
var ErrMounted error = unix.EBUSY

// All is os.RemoveAll, except that it never enters a mount.
func All(path string) error {
	return remove(unix.AT_FDCWD, filepath.Clean(path), filepath.Clean(path))
}

// remove opens only a folder that the kernel calls not empty. Of a mount point
// it says that it is busy, also where the device is the same on both sides.
func remove(parent int, name, path string) error {
	err := unlink(parent, name)
	if errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST) {
		if err := empty(parent, name, path); err != nil {
			return err
		}
		err = unlink(parent, name)
	}
	if err != nil && !errors.Is(err, unix.ENOENT) {
		return &fs.PathError{Op: "remove", Path: path, Err: err}
	}
	return nil
}

func unlink(parent int, name string) error {
	if err := unix.Unlinkat(parent, name, 0); !errors.Is(err, unix.EISDIR) {
		return err
	}
	return unix.Unlinkat(parent, name, unix.AT_REMOVEDIR)
}

func empty(parent int, name, path string) error {
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return &fs.PathError{Op: "open", Path: path, Err: err}
	}
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		// A fault outranks a mount, which callers may accept.
		if failure := remove(fd, name, path+"/"+name); failure != nil && (err == nil || errors.Is(err, ErrMounted)) {
			err = failure
		}
	}
	return err
}
