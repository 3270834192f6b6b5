// Package sparse reads files that are mostly holes, in time that
// depends on their data and not on their size.
package sparse

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Progress is told how many of a file's data bytes have been handled.
type Progress func(done, total int64)

// Range is a run of bytes in a file.
type Range struct{ Offset, Length int64 }

// End returns the offset just after the range.
func (r Range) End() int64 { return r.Offset + r.Length }

// Map says where a file may hold data. Everything else reads as zeros.
type Map struct {
	Size   int64
	Ranges []Range
}

// Scan maps a file. Ranges are widened to whole units, so the last may reach
// past the end of the file. Scan moves the file's offset.
func Scan(file *os.File, unit int64) (Map, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return Map{}, err
	}
	m := Map{Size: size}
	for offset := int64(0); offset < size; {
		start, end, err := nextData(file, offset, size)
		if errors.Is(err, unix.ENXIO) {
			break
		}
		if err != nil {
			return Map{}, err
		}
		m.Add(Range{start, end - start}, unit)
		offset = RoundUp(end, unit)
	}
	return m, nil
}

// Add widens a range to whole units and adds it. Ranges must come in order.
func (m *Map) Add(r Range, unit int64) {
	start, end := r.Offset/unit*unit, RoundUp(r.End(), unit)
	if last := len(m.Ranges) - 1; last >= 0 && m.Ranges[last].End() >= start {
		m.Ranges[last].Length = end - m.Ranges[last].Offset
	} else {
		m.Ranges = append(m.Ranges, Range{start, end - start})
	}
}

func nextData(file *os.File, offset, size int64) (start, end int64, err error) {
	start, err = file.Seek(offset, unix.SEEK_DATA)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOTSUP) {
		return offset, size, nil // this filesystem does not tell
	}
	if err != nil {
		return 0, 0, err
	}
	end, err = file.Seek(start, unix.SEEK_HOLE)
	return start, end, err
}

// Total returns the number of bytes in all ranges.
func (m Map) Total() (total int64) {
	for _, r := range m.Ranges {
		total += r.Length
	}
	return total
}

// Pieces yields the ranges in order, cut to at most limit bytes each.
func (m Map) Pieces(limit int64) func(yield func(Range) bool) {
	return func(yield func(Range) bool) {
		for _, r := range m.Ranges {
			for offset := r.Offset; offset < r.End(); offset += limit {
				if !yield(Range{offset, min(limit, r.End()-offset)}) {
					return
				}
			}
		}
	}
}

// read fills buffer from the mapped file, with zeros past its end.
func (m Map) read(file io.ReaderAt, buffer []byte, offset int64) error {
	inside := min(int64(len(buffer)), max(m.Size-offset, 0))
	clear(buffer[inside:])
	_, err := file.ReadAt(buffer[:inside], offset)
	if errors.Is(err, io.EOF) {
		return errors.New("a file shrank while it was read")
	}
	return err
}

// Each reads the ranges in order, in pieces of at most limit bytes. The slice
// is reused after visit returns. progress may be nil.
func (m Map) Each(ctx context.Context, file io.ReaderAt, limit int64, progress Progress, visit func(offset int64, data []byte) error) error {
	done, total := int64(0), m.Total()
	buffer := make([]byte, min(limit, total))
	for piece := range m.Pieces(limit) {
		if err := ctx.Err(); err != nil {
			return err
		}
		data := buffer[:piece.Length]
		if err := m.read(file, data, piece.Offset); err != nil {
			return err
		}
		if err := visit(piece.Offset, data); err != nil {
			return err
		}
		if done += piece.Length; progress != nil {
			progress(done, total)
		}
	}
	return ctx.Err()
}

// IsZero reports whether data holds only zeros.
func IsZero(data []byte) bool {
	// Comparing with itself, shifted by one, runs in vector instructions.
	return len(data) == 0 || data[0] == 0 && bytes.Equal(data[1:], data[:len(data)-1])
}

// RoundUp returns the first multiple of unit that is at least n.
func RoundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }
