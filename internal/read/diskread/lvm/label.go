package lvm

import (
	"hash/crc32"
	"io"

	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const (
	sectorSize   = 512
	labelSectors = 4 // LABEL_SCAN_SECTORS
	areaMagic    = " LVM2 x[5A%r0N*>"
	initialCRC   = 0xf597a6cf
	areaIgnored  = 1 // RAW_LOCN_IGNORED
)

// Detect reports whether device is a physical volume.
func Detect(device io.ReaderAt) bool { return labelAt(device) >= 0 }

func labelAt(device io.ReaderAt) int64 {
	for at := int64(0); at < labelSectors*sectorSize; at += sectorSize {
		if raw.HasMagic(device, at, "LABELONE") && raw.HasMagic(device, at+24, "LVM2 001") {
			return at
		}
	}
	return -1
}

// readLabel returns a physical volume's id, and its copy of its group's
// metadata, if it has one.
func readLabel(device io.ReaderAt) (id, metadata string) {
	label := raw.Read(device, labelAt(device), sectorSize)
	header := label.From(label.LE32(20))
	// Two lists follow, each ended by zeros: data areas, then metadata areas.
	areas := header.From(40)
	for areas.LE64(0) != 0 {
		areas = areas.From(16)
	}
	if at := areas.LE64(16); at != 0 {
		metadata = readArea(device, at)
	}
	return header.String(0, 32), metadata
}

// readArea returns the newest text in a metadata area, which is a ring.
func readArea(device io.ReaderAt, at int64) string {
	header := raw.Read(device, at, sectorSize)
	raw.Require(header.String(4, 16) == areaMagic, "LVM metadata area")
	areaSize, offset, size := header.LE64(32), header.LE64(40), header.LE64(48)
	if offset == 0 || header.LE32(60)&areaIgnored != 0 {
		return ""
	}
	text := raw.Read(device, at+offset, min(size, areaSize-offset))
	text = append(text, raw.Read(device, at+sectorSize, size-text.Len())...)
	sum := ^crc32.Update(^uint32(initialCRC), crc32.IEEETable, text)
	raw.Require(int64(sum) == header.LE32(56), "LVM metadata: wrong checksum")
	return string(text)
}
