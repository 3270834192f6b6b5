package extent

import (
	"errors"
	"io"
	"os"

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
			if e.Source.Part != nil {
				err = e.Source.Part.Explain(e.Entry, err)
			}
			return 0, err
		}
	}
	clear(buffer[filled:])
	return len(buffer), nil
}

func (r *Reader) read(e Extent, into []byte) (err error) {
	file := e.Source.File
	if file == nil {
		if e.Entry != r.entry {
			r.Close()
			if r.file, err = e.Source.Part.Open(e.Entry); err != nil {
				return err
			}
			r.entry = e.Entry
		}
		file = r.file
	}
	if _, err = file.ReadAt(into, e.From); errors.Is(err, io.EOF) {
		return errors.New("the file shrank while it was read")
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
