// Package btrfs reads a btrfs filesystem on one device, with its subvolumes.
// Offsets are those of the kernel's linux/btrfs_tree.h.
package btrfs

import (
	"io"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const (
	superblockAt = 64 << 10
	// All features up to zoned, and simple quotas. Extent tree v2 and the RAID
	// stripe tree change how data is found.
	incompatKnown = 1<<13 - 1 | 1<<16
)

// Object ids.
const (
	topLevelTree = 5
	rootTreeDir  = 6
	firstFree    = 256 // a subvolume's root directory, and the owner of chunks
	emptyDir     = 2   // BTRFS_EMPTY_SUBVOL_DIR_OBJECTID
)

// Item types.
const (
	inodeItem  = 1
	xattrItem  = 24
	dirItem    = 84
	dirIndex   = 96
	extentData = 108
	rootItem   = 132
	rootRef    = 156
	chunkItem  = 228
)

type reader struct {
	disk                 *io.SectionReader
	nodeSize, sectorSize int64
	chunks               []chunk // by logical address
	rootTree             int64
	subvolumes           map[int64]int64 // id to the address of its tree
	nodes                raw.Cache
}

// Detect reports whether disk holds btrfs.
func Detect(disk io.ReaderAt) bool { return raw.HasMagic(disk, superblockAt+0x40, "_BHRfS_M") }

// Subvolume returns the root directory of the subvolume with an id.
func Subvolume(id int64) diskread.ID { return diskread.ID{Tree: id, Number: firstFree} }

// TopLevel is the directory that the mount option subvol= starts from.
var TopLevel = Subvolume(topLevelTree)

// Open reads the superblock and the map of chunks. The result's Root is the
// default subvolume.
func Open(disk *io.SectionReader) (_ *diskread.FS, err error) {
	defer raw.Catch(&err)
	sb := raw.Read(disk, superblockAt, 4096)
	switch {
	case sb.LE64(0x60) != 0: // log_root
		raw.Fail("the btrfs filesystem was not unmounted cleanly; shut its machine down, or mount it once")
	case sb.LE64(0x88) != 1:
		raw.Fail("the btrfs filesystem spans %d devices; only one is supported", sb.LE64(0x88))
	case sb.LE64(0xbc)&^incompatKnown != 0:
		raw.Fail("the btrfs filesystem has unsupported features %#x", sb.LE64(0xbc)&^incompatKnown)
	}
	r := &reader{disk: disk, sectorSize: sb.LE32(0x90), nodeSize: sb.LE32(0x94), rootTree: sb.LE64(0x50), subvolumes: map[int64]int64{}}
	raw.Require(r.sectorSize >= 512 && r.sectorSize <= r.nodeSize && r.nodeSize <= 64<<10, "btrfs superblock")
	r.readChunks(sb)
	fs := &diskread.FS{Type: "btrfs", UUID: sb.UUID(0x20), Label: sb.CString(0x12b, 256), Root: TopLevel, Inode: r.inode}
	r.eachItem(r.rootTree, rootTreeDir, dirItem, func(_ int64, item raw.Bytes) {
		if e := parseDirItem(item); e.name == "default" {
			fs.Root = Subvolume(int64(e.location.object))
		}
	})
	for _, e := range r.entries(TopLevel) {
		fs.OtherRoots = append(fs.OtherRoots, e.ID)
	}
	fs.OtherRoots = append(fs.OtherRoots, TopLevel)
	return fs, nil
}

// tree returns the address of a subvolume's tree.
func (r *reader) tree(id int64) int64 {
	if r.subvolumes[id] == 0 {
		r.eachItem(r.rootTree, id, rootItem, func(_ int64, item raw.Bytes) { r.subvolumes[id] = item.LE64(176) })
	}
	if r.subvolumes[id] == 0 {
		raw.Fail("no subvolume has the id %d", id)
	}
	return r.subvolumes[id]
}
