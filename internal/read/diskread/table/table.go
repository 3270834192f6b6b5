// Package table reads GPT and MBR partition tables.
package table

import (
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"unicode/utf16"

	"github.com/ingot/ingot/internal/read/diskread/raw"
)

// Partition is one partition, described as blkid does.
type Partition struct {
	Number      int
	Type        string // a GUID, or two hex digits
	UUID, Label string // PARTUUID and PARTLABEL
	Start, Size int64  // in bytes
}

// MaxPartitions is the most that Linux takes from one disk.
const MaxPartitions = 256

// The sizes that a disk's sectors can have.
const (
	SmallSector = 512
	LargeSector = 4096
)

// Table is a disk's partition table. The zero value stands for none.
type Table struct {
	GPT        bool
	SectorSize int64
	Partitions []Partition
}

// Read returns a disk's table. A GPT shows the size of its sectors, but an MBR has to be told.
func Read(disk io.ReaderAt, mbrSector int64) (_ Table, err error) {
	defer raw.Catch(&err)
	if !raw.HasMagic(disk, 510, "\x55\xaa") {
		return Table{}, nil
	}
	mbr := raw.Read(disk, 0, SmallSector)
	const protective = 0xee
	for i := range int64(4) {
		if slot := mbrSlot(mbr, i); slot.U8(4) == protective {
			return readGPT(disk), nil
		} else if slot.U8(0)&0x7f != 0 {
			return Table{}, nil // boot code or a filesystem's boot sector, not a table
		}
	}
	return Table{SectorSize: mbrSector, Partitions: readMBR(disk, mbr, mbrSector)}, nil
}

func readGPT(disk io.ReaderAt) Table {
	var parts []Partition
	sector := int64(SmallSector)
	if !raw.HasMagic(disk, sector, "EFI PART") {
		sector = LargeSector
	}
	h := raw.Read(disk, sector, sector)
	raw.Require(h.String(0, 8) == "EFI PART", "GPT header")
	sum := h.LE32(16)
	clear(h.Slice(16, 4))
	raw.Require(int64(crc32.ChecksumIEEE(h.Slice(0, h.LE32(12)))) == sum, "GPT header: wrong checksum")
	count, size := h.LE32(80), h.LE32(84)
	entries := raw.Read(disk, h.LE64(72)*sector, count*size)
	raw.Require(int64(crc32.ChecksumIEEE(entries)) == h.LE32(88), "GPT entries: wrong checksum")
	for i := range min(count, MaxPartitions) {
		e := entries.Slice(i*size, size)
		if e.LE64(0) == 0 && e.LE64(8) == 0 {
			continue
		}
		first, last := e.LE64(32), e.LE64(40)
		raw.Require(first > 0 && last >= first && last < 1<<48, "GPT entry")
		var name []uint16
		for at := int64(56); at < 128 && e.LE16(at) != 0; at += 2 {
			name = append(name, uint16(e.LE16(at)))
		}
		parts = append(parts, Partition{
			Number: int(i + 1), Type: guid(e.Slice(0, 16)), UUID: guid(e.Slice(16, 16)),
			Label: string(utf16.Decode(name)), Start: first * sector, Size: (last - first + 1) * sector,
		})
	}
	return Table{GPT: true, SectorSize: sector, Partitions: parts}
}

// guid formats a GUID, whose first three fields are little-endian.
func guid(b raw.Bytes) string {
	b = slices.Clone(b)
	slices.Reverse(b[:4])
	slices.Reverse(b[4:6])
	slices.Reverse(b[6:8])
	return b.UUID(0)
}

func mbrSlot(sector raw.Bytes, i int64) raw.Bytes { return sector.Slice(446+16*i, 16) }

func isExtended(slot raw.Bytes) bool { return slices.Contains([]int64{0x05, 0x0f, 0x85}, slot.U8(4)) }

func readMBR(disk io.ReaderAt, mbr raw.Bytes, sectorSize int64) (parts []Partition) {
	add := func(number int, slot raw.Bytes, base int64) {
		parts = append(parts, Partition{
			Number: number, Type: fmt.Sprintf("%02x", slot.U8(4)), UUID: fmt.Sprintf("%08x-%02x", mbr.LE32(440), number),
			Start: (base + slot.LE32(8)) * sectorSize, Size: slot.LE32(12) * sectorSize,
		})
	}
	var extended int64
	for i := range int64(4) {
		if slot := mbrSlot(mbr, i); isExtended(slot) {
			extended = slot.LE32(8)
		} else if slot.LE32(12) != 0 {
			add(int(i+1), slot, 0)
		}
	}
	// Each logical partition follows a sector that links to the next.
	for at, number, links := extended, 5, 0; extended != 0; links++ {
		raw.Require(links < MaxPartitions, "chain of logical partitions")
		link := raw.Read(disk, at*sectorSize, SmallSector)
		if slot := mbrSlot(link, 0); slot.LE32(12) != 0 {
			add(number, slot, at)
			number++
		}
		if !isExtended(mbrSlot(link, 1)) {
			break
		}
		at = extended + mbrSlot(link, 1).LE32(8)
	}
	return parts
}
