package xfs

import (
	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
	"github.com/ingot/ingot/internal/read/unpack"
)

const (
	attrLocal      = 0x01
	attrTrusted    = 0x02
	attrSecurity   = 0x04
	attrParent     = 0x08 // the filesystem's own pointer to a directory
	attrIncomplete = 0x80

	maxValueSize = 64 << 10
)

var aclNames = map[string]string{"trusted.SGI_ACL_FILE": unpack.AccessACL, "trusted.SGI_ACL_DEFAULT": unpack.DefaultACL}

func (r *reader) readXattrs(f fork, n *diskread.Inode) {
	if len(f.bytes) == 0 {
		return
	}
	if f.format != formatLocal {
		if extents := r.extents(f); len(extents) > 0 {
			r.readXattrBlock(extents, 0, 0, n, raw.Visited{})
		}
		return
	}
	b := f.bytes.From(4)
	for range f.bytes.U8(2) {
		nameSize, valueSize := b.U8(0), b.U8(1)
		setXattr(n, b.U8(2), b.String(3, nameSize), b.Slice(3+nameSize, valueSize))
		b = b.From(3 + nameSize + valueSize)
	}
}

func (r *reader) readXattrBlock(extents diskread.Extents, block int64, depth int, n *diskread.Inode, visited raw.Visited) {
	raw.Require(depth <= maxTreeDepth, "attribute tree")
	visited.Enter(block)
	b := extents.Read(block*r.blockSize, r.blockSize)
	count := b.BE16(r.byVersion(12, 56))
	if b.BE16(8) == r.byVersion(0xfebe, 0x3ebe) { // XFS_DA_NODE_MAGIC
		for i := range count {
			r.readXattrBlock(extents, b.BE32(r.byVersion(16, 64)+8*i+4), depth+1, n, visited)
		}
		return
	}
	raw.Require(b.BE16(8) == r.byVersion(0xfbee, 0x3bee), "attribute block") // XFS_ATTR_LEAF_MAGIC
	for i := range count {
		entry := b.Slice(r.byVersion(32, 80)+8*i, 8)
		switch flags, item := entry.U8(6), b.From(entry.BE16(4)); {
		case flags&attrLocal != 0:
			setXattr(n, flags, item.String(3, item.U8(2)), item.Slice(3+item.U8(2), item.BE16(0)))
		case flags&attrIncomplete == 0:
			setXattr(n, flags, item.String(9, item.U8(8)), r.remoteValue(extents, item.BE32(0), item.BE32(4)))
		}
	}
}

func (r *reader) remoteValue(extents diskread.Extents, block, size int64) (value raw.Bytes) {
	raw.Require(size <= maxValueSize, "attribute size")
	for ; value.Len() < size; block++ {
		value = append(value, extents.Read(block*r.blockSize, r.blockSize).From(r.byVersion(0, remoteHeaderSize))...)
	}
	return value[:size]
}

func setXattr(n *diskread.Inode, flags int64, name string, value raw.Bytes) {
	switch {
	case flags&(attrParent|attrIncomplete) != 0:
		return
	case flags&attrTrusted != 0:
		name = "trusted." + name
	case flags&attrSecurity != 0:
		name = "security." + name
	default:
		name = "user." + name
	}
	if posixName, ok := aclNames[name]; ok {
		name, value = posixName, decodeACL(value)
	}
	n.SetXattr(name, value)
}

func decodeACL(b raw.Bytes) []byte {
	var acl []unpack.ACLEntry
	for i := range b.BE32(0) {
		e := b.Slice(4+12*i, 12)
		acl = append(acl, unpack.ACLEntry{Tag: uint16(e.BE32(0)), ID: uint32(e.BE32(4)), Perm: uint16(e.BE16(8))})
	}
	return unpack.EncodeACL(acl)
}
