// Package inspect reads the files of a disk image or a container image, with
// no root, mounts or virtual machine.
package inspect

import (
	"io/fs"

	"github.com/ingot/ingot/internal/read/imagefs"
)

// Image is the tree of files that a machine booted from an image would see.
// It is safe for concurrent use.
//
// As in every [fs.FS], names have no leading slash; unlike there, they need
// not be UTF-8. Symbolic links resolve inside the image, and never lead to the
// host. The Sys method of each [fs.FileInfo] returns an [*archive/tar.Header],
// with the owner, device numbers and extended attributes.
type Image struct{ files *imagefs.Image }

var _ fs.ReadLinkFS = (*Image)(nil)

// Open opens any image that the command "ingot ls" takes: qcow2, raw, squashfs,
// tar or OCI. A disk's filesystems are mounted as its own fstab says.
func Open(path string) (*Image, error) {
	files, err := imagefs.Open(path, imagefs.Options{})
	if err != nil {
		return nil, err
	}
	return &Image{files}, nil
}

// Open opens a file or a directory. A regular file is an [io.ReaderAt] and an
// [io.Seeker] too.
func (i *Image) Open(name string) (fs.File, error) { return i.files.Open(name) }

// Lstat describes a file without following a symbolic link at the end of its name.
func (i *Image) Lstat(name string) (fs.FileInfo, error) { return i.files.Lstat(name) }

// ReadLink returns the target of a symbolic link.
func (i *Image) ReadLink(name string) (string, error) { return i.files.ReadLink(name) }

// Close releases the image. Its files cannot be read afterwards.
func (i *Image) Close() error { return i.files.Close() }
