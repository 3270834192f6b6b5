package btrfs

import (
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

func (r *reader) inode(id diskread.ID) (n *diskread.Inode) {
	if id.Number == emptyDir {
		return &diskread.Inode{Mode: unix.S_IFDIR | 0o755, ModTime: time.Unix(0, 0), Entries: func() diskread.Entries { return nil }}
	}
	tree := r.tree(id.Tree)
	r.eachItem(tree, id.Number, inodeItem, func(_ int64, b raw.Bytes) {
		n = &diskread.Inode{
			Size: b.LE64(16), Links: b.LE32(40), UID: b.LE32(44), GID: b.LE32(48), Mode: b.LE32(52),
			Major: b.LE64(56) >> 20, Minor: b.LE64(56) & (1<<20 - 1), ModTime: time.Unix(b.LE64(136), b.LE32(144)),
		}
	})
	raw.Require(n != nil, "directory: it names a missing inode")
	r.eachItem(tree, id.Number, xattrItem, func(_ int64, b raw.Bytes) {
		for len(b) > 0 { // names with one hash share an item
			e := parseDirItem(b)
			// Properties such as btrfs.compression say how the file was stored.
			if !strings.HasPrefix(e.name, "btrfs.") {
				n.SetXattr(e.name, e.value)
			}
			b = e.rest
		}
	})
	n.Entries = func() diskread.Entries { return r.entries(id) }
	n.Extents = func() diskread.Extents { return r.extents(tree, id.Number, n.Size) }
	return n
}

type dirEntry struct {
	location    key
	name        string
	value, rest raw.Bytes
}

func parseDirItem(b raw.Bytes) dirEntry {
	valueSize, nameSize := b.LE16(25), b.LE16(27)
	return dirEntry{parseKey(b), b.String(30, nameSize), b.Slice(30+nameSize, valueSize), b.From(30 + nameSize + valueSize)}
}

func (r *reader) entries(dir diskread.ID) (list diskread.Entries) {
	r.eachItem(r.tree(dir.Tree), dir.Number, dirIndex, func(_ int64, b raw.Bytes) {
		e := parseDirItem(b)
		switch object := int64(e.location.object); {
		case e.location.kind != rootItem:
			list.Add(e.name, diskread.ID{Tree: dir.Tree, Number: object})
		case r.holdsSubvolume(dir, object):
			list.Add(e.name, Subvolume(object))
		default:
			// A snapshot keeps the names of nested subvolumes, not their files.
			// The tree id only keeps these stand-ins apart.
			list.Add(e.name, diskread.ID{Tree: dir.Tree<<32 | object, Number: emptyDir})
		}
	})
	return list
}

func (r *reader) holdsSubvolume(dir diskread.ID, id int64) (found bool) {
	r.eachItem(r.rootTree, dir.Tree, rootRef, func(child int64, ref raw.Bytes) {
		found = found || child == id && ref.LE64(0) == dir.Number
	})
	return found
}
