package ext4

import (
	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
	"github.com/ingot/ingot/internal/read/unpack"
)

const xattrMagic = 0xea020000

var xattrPrefixes = map[int64]string{
	0: "", 1: "user.", 2: unpack.AccessACL, 3: unpack.DefaultACL, 4: "trusted.", 6: "security.", 7: "system.",
}

// readXattrs sets n's attributes. It returns the one that is not an attribute
// but the rest of an inline file.
func (r *reader) readXattrs(inode raw.Bytes, n *diskread.Inode) (inlineTail raw.Bytes) {
	set := func(name string, value raw.Bytes) {
		switch name {
		case "system.data":
			inlineTail = value
		case unpack.AccessACL, unpack.DefaultACL:
			n.SetXattr(name, decodeACL(value))
		default:
			n.SetXattr(name, value)
		}
	}
	if inode.Len() > 128 {
		if area := inode.From(128 + inode.LE16(0x80)); area.Len() >= 8 && area.LE32(0) == xattrMagic {
			r.eachXattr(area.From(4), area.From(4), set)
		}
	}
	if number := inode.LE32(0x68) | inode.LE16(0x76)<<32; number != 0 { // i_file_acl
		block := r.block(number)
		raw.Require(block.LE32(0) == xattrMagic, "attribute block")
		r.eachXattr(block.From(32), block, set)
	}
	return inlineTail
}

func (r *reader) eachXattr(entries, values raw.Bytes, set func(string, raw.Bytes)) {
	for entries.LE32(0) != 0 {
		prefix, known := xattrPrefixes[entries.U8(1)]
		if !known {
			raw.Fail("attribute in unknown namespace %d", entries.U8(1))
		}
		name, size := prefix+entries.String(16, entries.U8(0)), entries.LE32(8)
		switch holder := entries.LE32(4); {
		case holder != 0:
			set(name, r.extents(r.rawInode(holder)).Read(0, size))
		case size == 0:
			set(name, nil)
		default:
			set(name, values.Slice(entries.LE16(2), size))
		}
		entries = entries.From((16 + entries.U8(0) + 3) &^ 3)
	}
}

// decodeACL reads ext4's short form, in which only named entries have an id.
func decodeACL(b raw.Bytes) []byte {
	raw.Require(b.LE32(0) == 1, "ACL")
	var acl []unpack.ACLEntry
	for b = b.From(4); len(b) > 0; {
		entry := unpack.ACLEntry{Tag: uint16(b.LE16(0)), Perm: uint16(b.LE16(2))}
		if b = b.From(4); entry.Named() {
			entry.ID, b = uint32(b.LE32(0)), b.From(4)
		}
		acl = append(acl, entry)
	}
	return unpack.EncodeACL(acl)
}
