// Package qcow2 reads the guest's bytes from a self-contained qcow2 image, as
// QEMU's docs/interop/qcow2 describes it.
package qcow2

import (
	"io"

	"github.com/ingot/ingot/internal/read/diskread/codec"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

// Incompatible features.
const (
	featureDirty       = 1 << iota // only reference counts are stale
	featureCorrupt                 // QEMU found damage
	featureDataFile                // guest data is in another file
	featureCompression             // the header names the codec
	featureExtendedL2              // clusters have 32 subclusters
	knownFeatures      = 1<<iota - 1
)

// Bits of table entries.
const (
	offsetMask     = 0x00ff_ffff_ffff_fe00
	flagCompressed = 1 << 62
	flagZero       = 1
)

type image struct {
	file         *io.SectionReader
	l1           raw.Bytes
	clusterBits  int64
	extended     bool
	codec        codec.Codec
	tables, data raw.Cache
}

// Detect reports whether file is a qcow image.
func Detect(file io.ReaderAt) bool { return raw.HasMagic(file, 0, "QFI\xfb") }

// Open returns the disk that file holds. An image that refers to another file
// is refused, since that could be any file of the host.
func Open(file *io.SectionReader) (_ *io.SectionReader, err error) {
	defer raw.Catch(&err)
	h := raw.Read(file, 0, 112)
	var features int64
	if h.BE32(4) == 3 {
		features = h.BE64(72)
	}
	const flatten = "if you trust it, flatten it with qemu-img convert"
	switch {
	case h.BE32(4) != 2 && h.BE32(4) != 3:
		raw.Fail("qcow version %d is not supported; convert it with qemu-img convert -O qcow2", h.BE32(4))
	case h.BE64(8) != 0:
		raw.Fail("the qcow2 image names a backing file; %s", flatten)
	case features&featureDataFile != 0:
		raw.Fail("the qcow2 image names an external data file; %s", flatten)
	case h.BE32(32) != 0:
		raw.Fail("the qcow2 image is encrypted; decrypt it with qemu-img convert")
	case features&featureCorrupt != 0:
		raw.Fail("the qcow2 image is marked corrupt; see qemu-img check")
	case features&^knownFeatures != 0:
		raw.Fail("the qcow2 image has unknown features %#x", features&^knownFeatures)
	}
	img := &image{file: file, clusterBits: h.BE32(20), extended: features&featureExtendedL2 != 0, codec: codec.Deflate}
	raw.Require(img.clusterBits >= 9 && img.clusterBits <= 21 && h.BE64(24) >= 0, "qcow2 header")
	if features&featureCompression != 0 {
		raw.Require(h.U8(104) == 1, "qcow2 header: unknown compression type")
		img.codec = codec.Zstd
	}
	img.l1 = raw.Read(file, h.BE64(40), h.BE32(36)*8)
	return io.NewSectionReader(img, 0, h.BE64(24)), nil
}

func (img *image) ReadAt(p []byte, offset int64) (n int, err error) {
	defer raw.Catch(&err)
	unit := int64(1) << img.clusterBits
	if img.extended {
		unit /= 32
	}
	for n < len(p) {
		at := offset + int64(n)
		length := int(min(int64(len(p)-n), unit-at%unit))
		img.readUnit(p[n:n+length], at)
		n += length
	}
	return n, nil
}

// readUnit fills p from one cluster or subcluster.
func (img *image) readUnit(p []byte, offset int64) {
	within := offset & (1<<img.clusterBits - 1)
	entry, bitmap := img.l2Entry(offset >> img.clusterBits)
	allocated := entry&offsetMask != 0 && entry&flagZero == 0
	if img.extended {
		allocated = bitmap>>(within>>(img.clusterBits-5))&1 != 0
	}
	switch {
	case entry&flagCompressed != 0:
		cluster := img.data.Get(entry, func() raw.Bytes { return img.decompress(entry) })
		copy(p, cluster.Slice(within, int64(len(p))))
	case allocated:
		raw.ReadInto(img.file, entry&offsetMask+within, p)
	default:
		clear(p)
	}
}

func (img *image) l2Entry(cluster int64) (entry, bitmap int64) {
	clusterSize, entrySize := int64(1)<<img.clusterBits, int64(8)
	if img.extended {
		entrySize = 16
	}
	perTable := clusterSize / entrySize
	tableAt := img.l1.BE64(cluster/perTable*8) & offsetMask
	if tableAt == 0 {
		return 0, 0
	}
	table := img.tables.Get(tableAt, func() raw.Bytes { return raw.Read(img.file, tableAt, clusterSize) })
	at := cluster % perTable * entrySize
	if img.extended {
		bitmap = table.BE64(at + 8)
	}
	return table.BE64(at), bitmap
}

func (img *image) decompress(entry int64) raw.Bytes {
	offsetBits := 70 - img.clusterBits
	start := entry & (1<<offsetBits - 1)
	sectors := entry&(flagCompressed-1)>>offsetBits + 1
	if start >= img.file.Size() {
		raw.Check(raw.ErrCutOff)
	}
	// The last stream may end before its last sector does.
	length := min(sectors*512-start%512, img.file.Size()-start)
	return img.codec.Decode(raw.Read(img.file, start, length), 1<<img.clusterBits)
}
