// Package cloudimage turns a distribution's cloud image into a directory,
// without root, mounts or outside tools.
//
// Fetch finds and verifies the file. Extract then peels it, judging each layer
// by its bytes: compression, qcow2, partition table, filesystems. The
// filesystems are put together as the image's own fstab says.
package cloudimage

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/ingot/ingot/internal/read/diskread/qcow2"
	"github.com/ingot/ingot/internal/read/unpack"
)

// MaxExpandedSize bounds a compressed disk image once it is decompressed.
const MaxExpandedSize = 256 << 30

// Options says how to read an image.
type Options struct {
	// ScratchDir holds a compressed disk image, sparse and nameless, while it
	// is read. The default is the system's temporary directory.
	ScratchDir string
	// Warn is told of each filesystem that is left out.
	Warn func(message string)
}

func (o Options) warnf(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	}
}

// Extract writes the files of the image at path into dir.
func Extract(path, dir string, opts Options) error {
	w, err := unpack.NewWriter(dir, unpack.Options{})
	if err != nil {
		return err
	}
	if err := Read(path, w, opts); err != nil {
		return err
	}
	return w.Close()
}

// Read hands the files of the image at path to sink.
func Read(path string, sink unpack.Sink, opts Options) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("base image: %w", err)
	}
	defer file.Close()
	if err := read(file, sink, opts); err != nil {
		return fmt.Errorf("base image %s: %w", path, err)
	}
	return nil
}

func read(file *os.File, sink unpack.Sink, opts Options) error {
	head, err := io.ReadAll(io.NewSectionReader(file, 0, unpack.SniffSize))
	if err != nil {
		return err
	}
	if !unpack.IsTar(head) && !unpack.IsCompressed(head) {
		return readDisk(file, sink, opts)
	}
	plain, err := unpack.Decompress(file)
	if err != nil {
		return err
	}
	defer plain.Close()
	stream := bufio.NewReader(plain)
	// An error here comes again with the next read.
	if head, _ := stream.Peek(unpack.SniffSize); unpack.IsTar(head) {
		return unpack.ReadTar(stream, sink)
	}
	scratch, err := os.CreateTemp(opts.ScratchDir, "base-image-")
	if err != nil {
		return err
	}
	defer scratch.Close()
	if err := os.Remove(scratch.Name()); err != nil {
		return err
	}
	if err := expand(scratch, stream); err != nil {
		return err
	}
	return readDisk(scratch, sink, opts)
}

func expand(dst *os.File, src io.Reader) error {
	buf := make([]byte, 1<<20)
	for size := int64(0); size <= MaxExpandedSize; {
		n, readErr := src.Read(buf)
		if err := unpack.WriteSparse(dst, buf[:n], size); err != nil {
			return err
		}
		size += int64(n)
		if readErr == io.EOF {
			return dst.Truncate(size)
		}
		if readErr != nil {
			return readErr
		}
	}
	return errors.New("it expands beyond the limit of 256 GiB; decompress it first")
}

func readDisk(file *os.File, sink unpack.Sink, opts Options) error {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	return readImage(io.NewSectionReader(file, 0, size), sink, opts)
}

func readImage(disk *io.SectionReader, sink unpack.Sink, opts Options) (err error) {
	if qcow2.Detect(disk) {
		if disk, err = qcow2.Open(disk); err != nil {
			return err
		}
	}
	volumes, err := findVolumes(disk)
	if err != nil {
		return err
	}
	mounts, err := planMounts(volumes, opts)
	if err != nil {
		return err
	}
	var points []string
	for _, m := range mounts {
		points = append(points, m.point)
	}
	for _, m := range mounts {
		if err := m.fs.Walk(m.top, m.point, points, sink); err != nil {
			return err
		}
	}
	return nil
}
