package xfs

import (
	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const freeTag = 0xffff

// entries reads the data blocks. The hash index lies beyond the size.
func (r *reader) entries(f fork, size int64) (list diskread.Entries) {
	if f.format == formatLocal {
		return r.shortEntries(f.bytes)
	}
	raw.Require(size <= r.disk.Size(), "directory size")
	extents := r.extents(f)
	for _, e := range extents {
		first := (e.Offset + r.dirBlockSize - 1) &^ (r.dirBlockSize - 1)
		for at := first; at < min(e.Offset+e.Length, size); at += r.dirBlockSize {
			r.addEntries(&list, extents.Read(at, r.dirBlockSize))
		}
	}
	return list
}

func (r *reader) shortEntries(b raw.Bytes) (list diskread.Entries) {
	count, width, number := b.U8(0), int64(4), raw.Bytes.BE32
	if b.U8(1) > 0 { // i8count
		width, number = 8, raw.Bytes.BE64
	}
	b = b.From(2 + width)
	for range count {
		numberAt := 3 + b.U8(0) + r.fileTypeSize
		list.Add(b.String(3, b.U8(0)), diskread.ID{Number: number(b, numberAt)})
		b = b.From(numberAt + width)
	}
	return list
}

func (r *reader) addEntries(list *diskread.Entries, b raw.Bytes) {
	switch b.String(0, 4) {
	case "XDD3", "XD2D":
	case "XDB3", "XD2B": // a directory of one block ends with its index
		b = b.Slice(0, b.Len()-8-8*b.BE32(b.Len()-8))
	default:
		raw.Fail("damaged directory block")
	}
	for b = b.From(r.byVersion(16, 64)); len(b) > 0; {
		length := b.BE16(2)
		if b.BE16(0) != freeTag {
			list.Add(b.String(9, b.U8(8)), diskread.ID{Number: b.BE64(0)})
			length = (9 + b.U8(8) + r.fileTypeSize + 2 + 7) &^ 7
		}
		raw.Require(length > 0, "directory entry")
		b = b.From(length)
	}
}
