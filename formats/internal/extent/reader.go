package extent

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/tree"
)

// Reader reads a disk for one goroutine. It keeps its last file open.
type Reader struct {
	disk  *Disk
	entry *tree.Entry
	file  *os.File
}

// Reader returns a reader, which the caller closes.
func (d *Disk) Reader() *Reader { return &Reader{disk: d} }

// ReadAt fills buffer, with zeros past the end of the disk.
func (r *Reader) ReadAt(buffer []byte, offset int64) (int, error) {
	wanted, filled := sparse.Range{Offset: offset, Length: int64(len(buffer))}, int64(0)
	for _, e := range r.disk.Extents.touching(wanted) {
		e = e.Within(wanted)
		start := e.Offset - offset
		clear(buffer[filled:start])
		filled = start + e.Length
		if err := r.read(e, buffer[start:filled]); err != nil {
			if e.Entry != nil {
				err = fmt.Errorf("%q: %w", path.Join("/", e.Source.MountPoint, e.Entry.Path), err)
			}
			return 0, err
		}
	}
	clear(buffer[filled:])
	return len(buffer), nil
}

func (r *Reader) read(e Extent, into []byte) (err error) {
	file := e.Source.File
	if e.Entry != nil {
		if e.Entry != r.entry {
			r.Close()
			if r.file, err = Open(e.Source.Tree, e.Entry); err != nil {
				return err
			}
			r.entry = e.Entry
		}
		file = r.file
	}
	if _, err = file.ReadAt(into, e.From); errors.Is(err, io.EOF) {
		return fmt.Errorf("%s shrank while it was read", file.Name())
	}
	return err
}

// Close releases the file that is open.
func (r *Reader) Close() {
	if r.file != nil {
		r.file.Close()
	}
	r.entry, r.file = nil, nil
}

// Open opens the content of a regular file, if it still has its entry's size.
func Open(t *tree.Tree, e *tree.Entry) (*os.File, error) {
	name := t.Source(e)
	// os.Open would spend four more system calls on offering the file to epoll.
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: name, Err: err}
	}
	file := os.NewFile(uintptr(fd), name)
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil && size != e.Size {
		err = fmt.Errorf("it was listed with %d bytes and now has %d", e.Size, size)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
