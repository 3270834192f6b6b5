// Package squashfs reads SquashFS 4. Offsets are those of the kernel's
// fs/squashfs/squashfs_fs.h.
package squashfs

import (
	"encoding/binary"
	"io"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/codec"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const (
	metadataSize       = 8192
	metadataStoredFlag = 1 << 15
	dataStoredFlag     = 1 << 24
	none               = 0xffffffff // no fragment, or no attributes
)

var codecs = map[int64]codec.Codec{1: codec.Zlib, 3: codec.LZO, 4: codec.XZ, 5: codec.LZ4, 6: codec.Zstd}

type reader struct {
	disk                                                     *io.SectionReader
	codec                                                    codec.Codec
	blockSize                                                int64
	idTable, xattrTable, inodeTable, dirTable, fragmentTable int64
	metadata, fragments                                      raw.Cache
}

// Detect reports whether disk holds SquashFS.
func Detect(disk io.ReaderAt) bool { return raw.HasMagic(disk, 0, "hsqs") }

// Open reads the superblock.
func Open(disk *io.SectionReader) (_ *diskread.FS, err error) {
	defer raw.Catch(&err)
	sb := raw.Read(disk, 0, 96)
	r := &reader{
		disk: disk, codec: codecs[sb.LE16(20)], blockSize: sb.LE32(12), idTable: sb.LE64(48),
		xattrTable: sb.LE64(56), inodeTable: sb.LE64(64), dirTable: sb.LE64(72), fragmentTable: sb.LE64(80),
	}
	if sb.LE16(28) != 4 || r.codec == nil {
		raw.Fail("squashfs version %d with compression %d is not supported", sb.LE16(28), sb.LE16(20))
	}
	raw.Require(r.blockSize >= 4096 && r.blockSize <= 1<<20, "squashfs superblock")
	if sb.LE64(40) > disk.Size() {
		raw.Check(raw.ErrCutOff)
	}
	return &diskread.FS{Type: "squashfs", Root: diskread.ID{Number: sb.LE64(32)}, Inode: r.inode}, nil
}

// cursor reads metadata, a stream cut into separately compressed blocks.
type cursor struct {
	*reader
	next int64 // where the next block is
	rest raw.Bytes
}

// seek takes a reference: a block's offset in its table, above 16 bits of
// offset in the block.
func (r *reader) seek(table, reference int64) *cursor {
	c := &cursor{reader: r, next: table + reference>>16}
	c.take(reference & 0xffff)
	return c
}

func (c *cursor) take(n int64) raw.Bytes {
	raw.Require(n >= 0 && n <= raw.MaxRead, "length field")
	if n <= c.rest.Len() {
		b := c.rest[:n]
		c.rest = c.rest[n:]
		return b
	}
	joined := append(raw.Bytes(nil), c.rest...)
	for joined.Len() < n {
		joined = append(joined, c.nextBlock()...)
	}
	c.rest = joined[n:]
	return joined[:n]
}

func (c *cursor) nextBlock() raw.Bytes {
	// The cache keeps each block behind its two-byte header.
	b := c.metadata.Get(c.next, func() raw.Bytes {
		header := raw.Read(c.disk, c.next, 2).LE16(0)
		data := raw.Read(c.disk, c.next+2, header&^metadataStoredFlag)
		if header&metadataStoredFlag == 0 {
			data = c.codec.Decode(data, metadataSize)
		}
		raw.Require(len(data) > 0, "metadata block")
		return append(binary.LittleEndian.AppendUint16(nil, uint16(header)), data...)
	})
	c.next += 2 + b.LE16(0)&^metadataStoredFlag
	return b[2:]
}

// tableEntry reads from an array whose blocks are listed at table.
func (r *reader) tableEntry(table, index, size int64) raw.Bytes {
	at := index * size
	return r.seek(raw.Read(r.disk, table+at/metadataSize*8, 8).LE64(0), at%metadataSize).take(size)
}

func (r *reader) dataBlock(at, size int64) raw.Bytes {
	data := raw.Read(r.disk, at, size&(dataStoredFlag-1))
	if size&dataStoredFlag != 0 {
		return data
	}
	return r.codec.Decode(data, r.blockSize)
}
