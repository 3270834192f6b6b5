// Package xfs reads XFS versions 4 and 5. Offsets are those of the kernel's
// xfs_format.h, xfs_da_format.h and xfs_log_format.h.
package xfs

import (
	"io"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const (
	incompatFileType  = 0x1
	features2FileType = 0x200
	// ftype, sparse inodes, meta_uuid, bigtime, nrext64, exchange, parent, metadir
	incompatKnown = 0x1 | 0x2 | 0x4 | 0x8 | 0x20 | 0x40 | 0x80 | 0x100

	flagRealtime = 0x1
	flag2BigTime = 0x8
	flag2NRExt64 = 0x10

	// remoteHeaderSize precedes link targets and attribute values in version 5.
	remoteHeaderSize = 56
)

type reader struct {
	disk                               *io.SectionReader
	v5                                 bool
	blockSize, inodeSize, dirBlockSize int64
	groupBlocks, groupBits, inodeBits  int64
	fileTypeSize                       int64 // 1 if directory entries have a type byte
}

// Detect reports whether disk holds XFS.
func Detect(disk io.ReaderAt) bool { return raw.HasMagic(disk, 0, "XFSB") }

// Open reads the superblock and checks that the log is clean.
func Open(disk *io.SectionReader) (_ *diskread.FS, err error) {
	defer raw.Catch(&err)
	sb := raw.Read(disk, 0, 512)
	version := sb.BE16(100) & 0xf
	raw.Require((version == 4 || version == 5) && sb.U8(120) >= 9 && sb.U8(120)+sb.U8(192) <= 16, "xfs superblock")
	r := &reader{
		disk: disk, v5: version == 5, blockSize: 1 << sb.U8(120), inodeSize: sb.BE16(104),
		dirBlockSize: 1 << (sb.U8(120) + sb.U8(192)), groupBlocks: sb.BE32(84), groupBits: sb.U8(124), inodeBits: sb.U8(123),
	}
	incompat := r.byVersion(0, sb.BE32(216))
	if unknown := incompat &^ incompatKnown; unknown != 0 {
		raw.Fail("the xfs filesystem needs repair or has unsupported features %#x", unknown)
	}
	if incompat&incompatFileType != 0 || sb.BE32(200)&features2FileType != 0 {
		r.fileTypeSize = 1
	}
	if logStart := sb.BE64(48); logStart == 0 {
		raw.Fail("the xfs filesystem has its log on another device")
	} else if !logIsClean(io.NewSectionReader(disk, r.address(logStart), sb.BE32(96)*r.blockSize)) {
		raw.Fail("the xfs filesystem was not unmounted cleanly; shut its machine down, or mount it once")
	}
	return &diskread.FS{
		Type: "xfs", UUID: sb.UUID(32), Label: sb.CString(108, 12),
		Root: diskread.ID{Number: sb.BE64(56)}, Inode: r.inode,
	}, nil
}

func (r *reader) byVersion(v4, v5 int64) int64 {
	if r.v5 {
		return v5
	}
	return v4
}

// address converts a block number, whose high bits name an allocation group.
func (r *reader) address(block int64) int64 {
	at := (block>>r.groupBits*r.groupBlocks + block&(1<<r.groupBits-1)) * r.blockSize
	raw.Require(at >= 0, "block number")
	return at
}

func (r *reader) inode(id diskread.ID) *diskread.Inode {
	at := r.address(id.Number>>r.inodeBits) + id.Number&(1<<r.inodeBits-1)*r.inodeSize
	b := raw.Read(r.disk, at, r.inodeSize)
	raw.Require(b.String(0, 2) == "IN", "inode")
	if b.BE16(90)&flagRealtime != 0 {
		raw.Fail("the file is on a real-time device")
	}
	n := &diskread.Inode{Mode: b.BE16(2), UID: b.BE32(8), GID: b.BE32(12), Links: b.BE32(16), Size: b.BE64(56)}
	if b.U8(4) == 1 {
		n.Links = b.BE16(6) // di_onlink
	}
	flags2 := r.byVersion(0, b.BE64(120))
	n.ModTime = time.Unix(int64(int32(b.BE32(40))), b.BE32(44))
	if flags2&flag2BigTime != 0 {
		nanos := uint64(b.BE64(40))
		n.ModTime = time.Unix(int64(nanos/1e9)-1<<31, int64(nanos%1e9))
	}
	data, attrs := r.forks(b, flags2)
	if data.format == formatDevice {
		n.Major, n.Minor = data.bytes.BE32(0)>>18, data.bytes.BE32(0)&(1<<18-1)
	}
	r.readXattrs(attrs, n)
	n.Entries = func() diskread.Entries { return r.entries(data, n.Size) }
	n.Extents = func() diskread.Extents {
		if n.Is(unix.S_IFLNK) && r.v5 && data.format != formatLocal {
			return r.remoteTarget(data)
		}
		return r.extents(data)
	}
	return n
}

func (r *reader) remoteTarget(f fork) diskread.Extents {
	var target raw.Bytes
	for _, e := range r.extents(f) {
		b := raw.Read(r.disk, e.At, e.Length)
		raw.Require(b.String(0, 4) == "XSLM" && len(target) < diskread.MaxPath, "symbolic link")
		target = append(target, b.Slice(remoteHeaderSize, b.BE32(8))...)
	}
	return diskread.Inline(target)
}
