// Package imagefs shows the files of an image as one tree, without root,
// mounts or outside tools.
//
// Open peels a file, judging each layer by its bytes: compression; then tar
// and the layers of a container, or qcow2, partition table, LVM and
// filesystems. The filesystems are put together as the image's own fstab says.
// Links resolve as in a chroot, so nothing in an image leads to the host.
package imagefs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/qcow2"
	"github.com/ingot/ingot/internal/read/unpack"
)

// Options says how to read an image.
type Options struct {
	// ScratchDir holds what was compressed as a whole, in a sparse and
	// nameless file. The default is the system's temporary directory.
	ScratchDir string
	// Warn is told of each filesystem that is left out.
	Warn func(message string)
}

func (o Options) warnf(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	}
}

// Image is an open image. It is safe for concurrent use.
type Image struct {
	Path string
	// Disk is nil for a tar file or a container image.
	Disk        *Disk
	IsContainer bool
	// Mounts has parents first, and so starts with the root.
	Mounts []Mount

	options Options
	spool   spool
	closers []io.Closer

	mu       sync.Mutex // guards the filesystems' metadata, and listings
	listings map[directory]diskread.Entries
}

// Open opens an image file, a block device or the directory of an OCI layout.
// Its errors start with the path.
func Open(path string, options Options) (*Image, error) {
	img := newImage(path, options)
	if err := img.open(); err != nil {
		img.Close()
		if file, ok := errors.AsType[*fs.PathError](err); ok && file.Path == path {
			err = file.Err
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return img, nil
}

func newImage(path string, options Options) *Image {
	return &Image{Path: path, options: options, spool: spool{dir: options.ScratchDir}, listings: map[directory]diskread.Entries{}}
}

func (img *Image) open() error {
	// Opening a pipe would wait for its writer.
	info, err := os.Stat(img.Path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return img.openLayout()
	case !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeDevice:
		return errors.New("it is not a regular file; save the image to a file first")
	}
	file, err := os.Open(img.Path)
	if err != nil {
		return err
	}
	img.closers = append(img.closers, file)
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	return img.read(io.NewSectionReader(file, 0, size))
}

func (img *Image) read(file *io.SectionReader) error {
	file, err := img.spool.expand(file)
	if err != nil {
		return err
	}
	if unpack.IsTar(head(file)) {
		return img.readArchive(file)
	}
	if qcow2.Detect(file) {
		if file, err = qcow2.Open(file); err != nil {
			return err
		}
	}
	if img.Disk, err = readDisk(file); err != nil {
		return err
	}
	return img.mountDisk()
}

// head leaves an error to the read that follows.
func head(file io.ReaderAt) []byte {
	b := make([]byte, unpack.SniffSize)
	n, _ := file.ReadAt(b, 0)
	return b[:n]
}

// Close releases the image's files.
func (img *Image) Close() error {
	err := img.spool.close()
	for _, closer := range img.closers {
		err = errors.Join(err, closer.Close())
	}
	return err
}

// Walk hands sink every file, as diskread.FS.Walk does. Until it returns, the
// image is not to be used otherwise. Its errors start with the image's path.
func (img *Image) Walk(sink unpack.Sink) error {
	img.mu.Lock()
	defer img.mu.Unlock()
	var points []string
	for _, m := range img.Mounts {
		points = append(points, m.Point)
	}
	for _, m := range img.Mounts {
		if err := m.FS.Walk(m.Top, m.Point, points, sink); err != nil {
			return fmt.Errorf("%s: %w", img.Path, err)
		}
	}
	return nil
}
