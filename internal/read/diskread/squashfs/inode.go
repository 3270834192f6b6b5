package squashfs

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

// fileTypes lists inode types 1 to 7, and their extended forms 8 to 14.
var fileTypes = [7]int64{unix.S_IFDIR, unix.S_IFREG, unix.S_IFLNK, unix.S_IFBLK, unix.S_IFCHR, unix.S_IFIFO, unix.S_IFSOCK}

var xattrPrefixes = []string{"user.", "trusted.", "security."}

const xattrOutOfLine = 0x100

func (r *reader) inode(id diskread.ID) *diskread.Inode {
	c := r.seek(r.inodeTable, id.Number)
	h := c.take(16)
	kind := h.LE16(0)
	raw.Require(kind >= 1 && kind <= 14, "inode")
	n := &diskread.Inode{
		Mode: fileTypes[(kind-1)%7] | h.LE16(2)&0o7777, ModTime: time.Unix(h.LE32(8), 0),
		UID: r.tableEntry(r.idTable, h.LE16(4), 4).LE32(0), GID: r.tableEntry(r.idTable, h.LE16(6), 4).LE32(0),
	}
	xattrs := int64(none)
	switch extended := kind > 7; {
	case n.Is(unix.S_IFDIR) && extended:
		b := c.take(24)
		xattrs = b.LE32(20)
		n.Entries = func() diskread.Entries { return r.entries(b.LE32(8)<<16|b.LE16(18), b.LE32(4)) }
	case n.Is(unix.S_IFDIR):
		b := c.take(16)
		n.Entries = func() diskread.Entries { return r.entries(b.LE32(0)<<16|b.LE16(10), b.LE16(8)) }
	case n.Is(unix.S_IFREG) && extended:
		b := c.take(40)
		n.Size, n.Links, xattrs = b.LE64(8), b.LE32(24), b.LE32(36)
		n.Extents = func() diskread.Extents { return c.extents(b.LE64(0), n.Size, b.LE32(28), b.LE32(32)) }
	case n.Is(unix.S_IFREG):
		b := c.take(16)
		n.Size = b.LE32(12)
		n.Extents = func() diskread.Extents { return c.extents(b.LE32(0), n.Size, b.LE32(4), b.LE32(8)) }
	default:
		c.readSpecial(n)
		if extended {
			xattrs = c.take(4).LE32(0)
		}
	}
	if xattrs != none {
		r.readXattrs(xattrs, n)
	}
	return n
}

func (c *cursor) readSpecial(n *diskread.Inode) {
	n.Links = c.take(4).LE32(0)
	switch {
	case n.Is(unix.S_IFLNK):
		n.Size = c.take(4).LE32(0)
		target := c.take(n.Size)
		n.Extents = func() diskread.Extents { return diskread.Inline(target) }
	case n.Is(unix.S_IFBLK), n.Is(unix.S_IFCHR):
		n.SetDevice(c.take(4).LE32(0))
	}
}

// extents reads the block sizes that follow a file's inode. The cursor is a
// copy, so this can be done twice.
func (c cursor) extents(at, size, fragment, fragmentOffset int64) (list diskread.Extents) {
	for offset := int64(0); offset < size; offset += c.blockSize {
		e := diskread.Extent{Offset: offset, Length: min(c.blockSize, size-offset)}
		if e.Length < c.blockSize && fragment != none {
			where := c.tableEntry(c.fragmentTable, fragment, 16)
			e.Decode = func() raw.Bytes {
				return c.fragments.Get(fragment, func() raw.Bytes { return c.dataBlock(where.LE64(0), where.LE32(8)) }).From(fragmentOffset)
			}
			list.Add(e)
		} else if start, stored := at, c.take(4).LE32(0); stored != 0 {
			e.Decode = func() raw.Bytes { return c.dataBlock(start, stored) }
			list.Add(e)
			at += stored & (dataStoredFlag - 1)
		}
	}
	return list
}

func (r *reader) entries(reference, size int64) (list diskread.Entries) {
	const dotAndDotDot = 3 // counted in the size, but not stored
	if size <= dotAndDotDot {
		return nil
	}
	for b := r.seek(r.dirTable, reference).take(size - dotAndDotDot); len(b) > 0; {
		count, block := b.LE32(0)+1, b.LE32(4)
		b = b.From(12)
		for range count {
			nameSize := b.LE16(6) + 1
			list.Add(b.String(8, nameSize), diskread.ID{Number: block<<16 | b.LE16(0)})
			b = b.From(8 + nameSize)
		}
	}
	return list
}

func (r *reader) readXattrs(index int64, n *diskread.Inode) {
	pairs := raw.Read(r.disk, r.xattrTable, 8).LE64(0)
	set := r.tableEntry(r.xattrTable+16, index, 16)
	c := r.seek(pairs, set.LE64(0))
	for range set.LE32(8) {
		h := c.take(4)
		raw.Require(int(h.U8(0)) < len(xattrPrefixes), "attribute")
		name, value := xattrPrefixes[h.U8(0)]+string(c.take(h.LE16(2))), c.takeSized()
		if h.LE16(0)&xattrOutOfLine != 0 {
			value = r.seek(pairs, value.LE64(0)).takeSized()
		}
		n.SetXattr(name, value)
	}
}

func (c *cursor) takeSized() raw.Bytes { return c.take(c.take(4).LE32(0)) }
