package btrfs

import (
	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/codec"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const (
	extentInline  = 0
	extentRegular = 1 // the third kind, preallocated, reads as zeros

	maxCompressedExtent = 128 << 10 // BTRFS_MAX_UNCOMPRESSED
)

func (r *reader) extents(tree, inode, size int64) (list diskread.Extents) {
	r.eachItem(tree, inode, extentData, func(offset int64, b raw.Bytes) {
		if b.U8(17) != 0 || b.LE16(18) != 0 {
			raw.Fail("the file is encrypted or has an unknown encoding")
		}
		e, compression := diskread.Extent{Offset: offset}, b.U8(16)
		switch kind := b.U8(20); {
		case offset >= size:
			return
		case kind == extentInline:
			e.Length = min(b.LE64(8), size-offset)
			e.Decode = func() raw.Bytes { return r.decompress(compression, b.From(21), e.Length) }
		case kind != extentRegular || b.LE64(21) == 0:
			return
		default:
			// The file may use only part of what is stored.
			stored, skip := b.LE64(29), b.LE64(37)
			at := r.physical(b.LE64(21), stored)
			e.Length = min(b.LE64(45), size-offset)
			if compression == 0 {
				e.Source, e.At = r.disk, at+skip
				break
			}
			raw.Require(stored <= maxCompressedExtent, "compressed extent")
			e.Decode = func() raw.Bytes {
				return r.decompress(compression, raw.Read(r.disk, at, stored), skip+e.Length).From(skip)
			}
		}
		list.Add(e)
	})
	return list
}

// decompress returns at least the first size bytes.
func (r *reader) decompress(compression int64, src raw.Bytes, size int64) raw.Bytes {
	raw.Require(size <= maxCompressedExtent, "compressed extent")
	switch compression {
	case 0:
	case 1:
		return codec.Codec(codec.Zlib).Decode(src, size)
	case 2:
		return r.decodeLZO(src, size)
	case 3:
		return codec.Codec(codec.Zstd).Decode(src, size)
	default:
		raw.Fail("unknown compression %d", compression)
	}
	return src
}

// decodeLZO reads a total length, then one length and block for each sector.
// A length never straddles two sectors.
func (r *reader) decodeLZO(src raw.Bytes, size int64) (out raw.Bytes) {
	for at := int64(4); at < src.LE32(0) && out.Len() < size; {
		length := src.LE32(at)
		out = append(out, codec.Codec(codec.LZO).Decode(src.Slice(at+4, length), r.sectorSize)...)
		at += 4 + length
		if left := r.sectorSize - at%r.sectorSize; left < 4 {
			at += left
		}
	}
	return out
}
