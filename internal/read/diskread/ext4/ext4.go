// Package ext4 reads ext2, ext3 and ext4, as the kernel's
// Documentation/filesystems/ext4 describes them.
package ext4

import (
	"io"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const (
	superblockAt = 1024
	rootInode    = 2

	compatSparseSuper2  = 0x200
	roCompatSparseSuper = 0x1
	incompatRecover     = 0x4
	incompatMetaBG      = 0x10
	incompat64Bit       = 0x80
	// filetype, meta_bg, extent, 64bit, mmp, flex_bg, ea_inode,
	// metadata_csum_seed, large_dir, inline_data, encrypt, casefold
	incompatKnown = 0x2 | 0x10 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x2000 | 0x4000 | 0x8000 | 0x10000 | 0x20000

	flagEncrypted = 0x800
	flagExtents   = 0x80000
	flagInline    = 0x10000000
)

type reader struct {
	disk                           *io.SectionReader
	super                          raw.Bytes
	blockSize, inodeSize, descSize int64
	blocks                         raw.Cache
}

// Detect reports whether disk holds an ext filesystem.
func Detect(disk io.ReaderAt) bool { return raw.HasMagic(disk, superblockAt+0x38, "\x53\xef") }

// Open reads the superblock.
func Open(disk *io.SectionReader) (_ *diskread.FS, err error) {
	defer raw.Catch(&err)
	sb := raw.Read(disk, superblockAt, 1024)
	incompat := sb.LE32(0x60)
	if incompat&incompatRecover != 0 {
		raw.Fail("the ext4 filesystem was not unmounted cleanly; shut its machine down, or run e2fsck on it")
	}
	if unknown := incompat &^ incompatKnown; unknown != 0 {
		raw.Fail("the ext4 filesystem has unsupported features %#x", unknown)
	}
	raw.Require(sb.LE32(0x18) <= 6 && sb.LE32(0x28) > 0, "ext4 superblock")
	r := &reader{disk: disk, super: sb, blockSize: 1024 << sb.LE32(0x18), inodeSize: 128, descSize: 32}
	if sb.LE32(0x4c) > 0 { // s_rev_level
		r.inodeSize = sb.LE16(0x58)
	}
	if incompat&incompat64Bit != 0 {
		r.descSize = sb.LE16(0xfe)
	}
	raw.Require(r.inodeSize >= 128 && r.descSize >= 32 && r.descSize <= 1024, "ext4 superblock")
	return &diskread.FS{
		Type: generation(sb), UUID: sb.UUID(0x68), Label: sb.CString(0x78, 16),
		Root: diskread.ID{Number: rootInode}, Inode: r.inode,
	}, nil
}

// generation tells the three apart as blkid does: by features that the older lack.
func generation(sb raw.Bytes) string {
	const hasJournal, ext3Incompat, ext3ROCompat = 0x4, 0x2 | incompatRecover | incompatMetaBG, 0x7
	switch {
	case sb.LE32(0x60)&^ext3Incompat != 0 || sb.LE32(0x64)&^ext3ROCompat != 0:
		return "ext4"
	case sb.LE32(0x5c)&hasJournal != 0:
		return "ext3"
	}
	return "ext2"
}

func (r *reader) block(number int64) raw.Bytes {
	return r.blocks.Get(number, func() raw.Bytes { return raw.Read(r.disk, number*r.blockSize, r.blockSize) })
}

// inodeTable returns the first block of a group's inodes.
func (r *reader) inodeTable(group int64) int64 {
	perBlock := r.blockSize / r.descSize
	index := group / perBlock
	block := superblockAt/r.blockSize + 1 + index
	if r.super.LE32(0x60)&incompatMetaBG != 0 && index > 0 && index >= r.super.LE32(0x104) { // s_first_meta_bg
		first := index * perBlock
		block = r.super.LE32(0x14) + first*r.super.LE32(0x20) // s_first_data_block, s_blocks_per_group
		if r.hasBackupSuperblock(first) {
			block++
		}
	}
	desc := r.block(block).Slice(group%perBlock*r.descSize, r.descSize)
	if r.descSize >= 64 {
		return desc.LE32(0x8) | desc.LE32(0x28)<<32
	}
	return desc.LE32(0x8)
}

func (r *reader) hasBackupSuperblock(group int64) bool {
	if r.super.LE32(0x5c)&compatSparseSuper2 != 0 {
		return group == r.super.LE32(0x24c) || group == r.super.LE32(0x250) // s_backup_bgs
	}
	for _, base := range []int64{3, 5, 7} {
		power := int64(1)
		for power < group {
			power *= base
		}
		if power == group {
			return true
		}
	}
	return r.super.LE32(0x64)&roCompatSparseSuper == 0
}

func (r *reader) rawInode(number int64) raw.Bytes {
	raw.Require(number >= 1 && number <= r.super.LE32(0), "inode number")
	perGroup := r.super.LE32(0x28)
	at := (number - 1) % perGroup * r.inodeSize
	return r.block(r.inodeTable((number-1)/perGroup)+at/r.blockSize).Slice(at%r.blockSize, r.inodeSize)
}

func (r *reader) inode(id diskread.ID) *diskread.Inode {
	b := r.rawInode(id.Number)
	flags := b.LE32(0x20)
	if flags&flagEncrypted != 0 {
		raw.Fail("the file is encrypted")
	}
	n := &diskread.Inode{
		Mode: b.LE16(0), UID: b.LE16(0x2) | b.LE16(0x78)<<16, GID: b.LE16(0x18) | b.LE16(0x7a)<<16,
		Links: b.LE16(0x1a), Size: b.LE32(0x4) | b.LE32(0x6c)<<32, ModTime: modTime(b),
	}
	inlineTail := r.readXattrs(b, n)
	iBlock := b.Slice(0x28, 60)
	if old := iBlock.LE32(0); old != 0 {
		n.SetDevice(old)
	} else {
		n.SetDevice(iBlock.LE32(4))
	}
	if flags&flagInline != 0 || n.Is(unix.S_IFLNK) && n.Size < iBlock.Len() {
		data := raw.Bytes(string(iBlock) + string(inlineTail))
		n.Extents = func() diskread.Extents { return diskread.Inline(data) }
		n.Entries = func() (list diskread.Entries) {
			addEntries(&list, data.From(4)) // after the parent's number
			return list
		}
		return n
	}
	n.Extents = func() diskread.Extents { return r.extents(b) }
	n.Entries = func() diskread.Entries { return r.entries(n) }
	return n
}

func modTime(inode raw.Bytes) time.Time {
	seconds, extra := int64(int32(inode.LE32(0x10))), int64(0)
	if inode.Len() > 128 && inode.LE16(0x80) >= 12 { // i_extra_isize covers i_mtime_extra
		extra = inode.LE32(0x88)
	}
	return time.Unix(seconds+extra&3<<32, extra>>2)
}

// entries reads every block as a list. The blocks of a hashed index are made
// to look like empty ones.
func (r *reader) entries(dir *diskread.Inode) (list diskread.Entries) {
	raw.Require(dir.Size <= r.disk.Size(), "directory size")
	for _, e := range dir.Extents() {
		for at := int64(0); at < e.Length && e.Offset+at < dir.Size; at += r.blockSize {
			addEntries(&list, raw.Read(r.disk, e.At+at, r.blockSize))
		}
	}
	return list
}

func addEntries(list *diskread.Entries, b raw.Bytes) {
	for len(b) > 0 {
		length := b.LE16(4)
		if b.Len() == 1<<16 && (length == 0 || length == 0xffff) {
			length = 1 << 16
		}
		raw.Require(length >= 12, "directory entry")
		if number := b.LE32(0); number != 0 {
			list.Add(b.Slice(0, length).String(8, b.U8(6)), diskread.ID{Number: number})
		}
		b = b.From(length)
	}
}
