package xfs

import (
	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const (
	formatDevice = iota
	formatLocal
	formatExtents
	formatBTree
)

const maxTreeDepth = 16

// fork is the part of an inode that holds or maps its data or its attributes.
type fork struct {
	format, extents int64
	bytes           raw.Bytes
}

func (r *reader) forks(inode raw.Bytes, flags2 int64) (data, attrs fork) {
	data = fork{format: inode.U8(5), extents: inode.BE32(76), bytes: inode.From(r.byVersion(100, 176))}
	attrs = fork{format: inode.U8(83), extents: inode.BE16(80)}
	if flags2&flag2NRExt64 != 0 {
		data.extents, attrs.extents = inode.BE64(24), inode.BE32(76)
	}
	if split := inode.U8(82) * 8; split != 0 {
		data.bytes, attrs.bytes = data.bytes.Slice(0, split), data.bytes.From(split)
	}
	return data, attrs
}

func (r *reader) extents(f fork) (list diskread.Extents) {
	switch f.format {
	case formatLocal:
		return diskread.Inline(f.bytes)
	case formatExtents:
		r.addRecords(&list, f.bytes, f.extents)
	case formatBTree:
		r.addChildren(&list, f.bytes.From(4), f.bytes.BE16(2), f.bytes.BE16(0), raw.Visited{})
	default:
		raw.Fail("damaged inode: fork format %d", f.format)
	}
	return list
}

// addRecords unpacks extents: 1 bit for unwritten, 54 of file offset, 52 of
// block number and 21 of length.
func (r *reader) addRecords(list *diskread.Extents, records raw.Bytes, count int64) {
	for i := range count {
		high, low := records.BE64(16*i), records.BE64(16*i+8)
		if high < 0 {
			continue
		}
		list.Add(diskread.Extent{
			Offset: high >> 9 * r.blockSize, Length: low & (1<<21 - 1) * r.blockSize,
			Source: r.disk, At: r.address(high&0x1ff<<43 | int64(uint64(low)>>21)),
		})
	}
}

// addChildren follows a node, whose body is half keys and half pointers.
func (r *reader) addChildren(list *diskread.Extents, body raw.Bytes, count, level int64, visited raw.Visited) {
	raw.Require(level <= maxTreeDepth, "extent tree")
	pointers := body.From(body.Len() / 16 * 8)
	for i := range count {
		visited.Enter(pointers.BE64(8 * i))
		node := raw.Read(r.disk, r.address(pointers.BE64(8*i)), r.blockSize)
		raw.Require(node.String(0, 3) == "BMA" && node.BE16(4) == level-1, "extent tree")
		if body := node.From(r.byVersion(24, 72)); level == 1 {
			r.addRecords(list, body, node.BE16(6))
		} else {
			r.addChildren(list, body, node.BE16(6), level-1, visited)
		}
	}
}
