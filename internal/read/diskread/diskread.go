// Package diskread reads files out of disk images without mounting them.
//
// The packages below it each read one format: qcow2 gives a disk's bytes,
// table finds its partitions, lvm its logical volumes, and the rest each give an FS. This package holds
// what the filesystems share: the model of an inode, and the walk that turns
// one into a stream of tar headers and content. Images are not trusted.
package diskread

import (
	"io"
	"time"

	"github.com/ingot/ingot/internal/read/diskread/raw"
)

// Limits on what is read. Real systems stay far below them.
const (
	MaxEntries    = 10_000_000 // in one walk
	MaxDirEntries = 1 << 20    // in one directory
	MaxExtents    = 1 << 20    // in one file
	MaxPath       = 4095       // bytes in a path or link target; this bounds nesting too
	MaxXattrBytes = 1 << 20    // in all attributes of one file
)

// ID names an inode. Tree is its btrfs subvolume, and 0 elsewhere.
type ID struct{ Tree, Number int64 }

// FS is a filesystem, open for reading.
type FS struct {
	Type, UUID, Label string // as blkid spells them
	Root              ID     // what a mount without options shows
	OtherRoots        []ID   // the top level of btrfs and what is in it
	// Inode reads an inode. It and the functions in its result fail through
	// package raw; the methods of FS turn that into errors.
	Inode func(ID) *Inode
}

// Inode is one file.
type Inode struct {
	Mode         int64 // as in stat, with the type
	UID, GID     int64
	Links        int64
	Size         int64
	ModTime      time.Time
	Major, Minor int64
	Xattrs       map[string]string
	// Entries lists a directory.
	Entries func() Entries
	// Extents maps a regular file or a link's target. Gaps are holes.
	Extents func() Extents

	xattrBytes int
}

// SetXattr records an extended attribute.
func (n *Inode) SetXattr(name string, value []byte) {
	n.xattrBytes += len(name) + len(value) + 1
	if n.xattrBytes > MaxXattrBytes {
		raw.Fail("more than %d bytes of attributes", MaxXattrBytes)
	}
	if n.Xattrs == nil {
		n.Xattrs = map[string]string{}
	}
	n.Xattrs[name] = string(value)
}

// SetDevice decodes a device number packed by the kernel's new_encode_dev.
func (n *Inode) SetDevice(packed int64) {
	n.Major, n.Minor = packed>>8&0xfff, packed&0xff|packed>>12&0xfff00
}

// Entry is one name in a directory.
type Entry struct {
	Name string
	ID   ID
}

// Entries is a directory's content, in any order.
type Entries []Entry

// Add appends a name, unless it is "." or "..".
func (e *Entries) Add(name string, id ID) {
	if len(*e) >= MaxDirEntries {
		raw.Fail("a directory holds more than %d names", MaxDirEntries)
	}
	if name != "." && name != ".." {
		*e = append(*e, Entry{name, id})
	}
}

// Extent is a run of a file's bytes.
type Extent struct {
	Offset, Length int64 // in the file
	// The bytes are in Source, from At, unless Decode is set.
	Source io.ReaderAt
	At     int64
	// Decode returns the bytes. It must be safe for concurrent use.
	Decode func() raw.Bytes
}

// Extents is a file's map, in order of offset.
type Extents []Extent

// Add appends an extent, and joins it to the last if it continues it.
func (e *Extents) Add(next Extent) {
	raw.Require(next.Offset >= 0 && next.Length > 0 && next.Offset+next.Length > 0, "extent")
	if n := len(*e); n > 0 {
		last := &(*e)[n-1]
		end := last.Offset + last.Length
		raw.Require(next.Offset >= end, "file map: extents overlap")
		if next.Source != nil && next.Source == last.Source && next.Offset == end && next.At == last.At+last.Length {
			last.Length += next.Length
			return
		}
	}
	if len(*e) >= MaxExtents {
		raw.Fail("a file has more than %d extents", MaxExtents)
	}
	*e = append(*e, next)
}

// Inline returns the map of a file whose bytes are at hand.
func Inline(data raw.Bytes) Extents {
	if len(data) == 0 {
		return nil
	}
	return Extents{{Length: data.Len(), Decode: func() raw.Bytes { return data }}}
}
