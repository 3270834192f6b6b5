package partition

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/internal/read/diskread/raw"
	"github.com/ingot/ingot/internal/read/unpack"
)

const (
	mbrSlotsAt, mbrSlotSize = 446, 16
	copyPieceSize           = 1 << 20
)

// CopyOriginal takes the place of WriteTable for a layout that describes an
// existing disk. It copies all but the partitions that are made anew.
func (d Disk) CopyOriginal(ctx context.Context, original *io.SectionReader) error {
	if d.Layout.Table == layout.NoTable {
		return nil
	}
	var at int64
	for i, part := range d.Layout.Partitions {
		if !inUse(d.Layout, part.Name) {
			continue
		}
		if err := d.copyRange(ctx, original, at, d.Extents[i].Offset); err != nil {
			return err
		}
		at = d.Extents[i].End()
	}
	if d.Size == original.Size() {
		return d.copyRange(ctx, original, at, d.Size)
	}
	if err := d.growTable(); err != nil {
		return fmt.Errorf("enlarge the last partition: %w", err)
	}
	return nil
}

func (d Disk) copyRange(ctx context.Context, original io.ReaderAt, from, to int64) error {
	buffer := make([]byte, copyPieceSize)
	for ; from < to && ctx.Err() == nil; from += copyPieceSize {
		piece := buffer[:min(copyPieceSize, to-from)]
		if _, err := original.ReadAt(piece, from); err != nil {
			return err
		}
		if err := unpack.WriteSparse(d.File, piece, from); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// growTable edits the copied table. go-diskfs would write a table of its own,
// without the original's geometry, attributes and hybrid MBR.
func (d Disk) growTable() (err error) {
	defer raw.Catch(&err)
	last := len(d.Extents) - 1
	if d.Layout.Table == layout.GPT {
		d.growGPT(d.Layout.Partitions[last].Number, d.Extents[last].End())
	} else {
		d.growMBR(d.Layout.Original.Partitions[last], d.Extents[last].End())
	}
	return nil
}

func (d Disk) write(data []byte, offset int64) {
	_, err := d.File.WriteAt(data, offset)
	raw.Check(err)
}

func put32(b raw.Bytes, at, value int64) {
	binary.LittleEndian.PutUint32(b.Slice(at, 4), uint32(value))
}
func put64(b raw.Bytes, at, value int64) {
	binary.LittleEndian.PutUint64(b.Slice(at, 8), uint64(value))
}

func (d Disk) growGPT(number int, end int64) {
	// Offsets in the header and in an entry, from UEFI's section 5.3.
	const headerSum, myLBA, otherLBA, lastUsable, entriesLBA, entriesSum, endingLBA = 16, 24, 32, 48, 72, 88, 40
	sector := d.Layout.SectorSize
	header := raw.Read(d.File, sector, sector)
	entries := raw.Read(d.File, header.LE64(entriesLBA)*sector, header.LE32(80)*header.LE32(84))
	put64(entries, int64(number-1)*header.LE32(84)+endingLBA, end/sector-1)
	put32(header, entriesSum, int64(crc32.ChecksumIEEE(entries)))

	lastSector := d.Size/sector - 1
	backupEntries := lastSector - (entries.Len()+sector-1)/sector
	raw.Require(end/sector <= backupEntries, "GPT: the last partition leaves its backup no room")
	put64(header, lastUsable, backupEntries-1)
	for _, place := range []struct{ header, other, entries int64 }{{1, lastSector, header.LE64(entriesLBA)}, {lastSector, 1, backupEntries}} {
		put64(header, myLBA, place.header)
		put64(header, otherLBA, place.other)
		put64(header, entriesLBA, place.entries)
		put32(header, headerSum, 0)
		put32(header, headerSum, int64(crc32.ChecksumIEEE(header.Slice(0, header.LE32(12)))))
		d.write(header, place.header*sector)
		d.write(entries, place.entries*sector)
	}
	// A hybrid MBR has further slots, and its protective one covers only the table.
	if record := raw.Read(d.File, 0, biosSector); record.U8(mbrSlotsAt+mbrSlotSize+4) == 0 {
		put32(record, mbrSlotsAt+12, min(lastSector, math.MaxUint32))
		d.write(record, 0)
	}
}

// growMBR enlarges the partition's slot and, if it is logical, the extended
// partition and the link that leads to it.
func (d Disk) growMBR(old layout.Extent, end int64) {
	const kind, lastAddress, first, count = 4, 5, 8, 12
	sector := d.Layout.SectorSize
	for at, extended := int64(0), int64(0); at >= 0; {
		record, next := raw.Read(d.File, at*sector, biosSector), int64(-1)
		for i := range int64(4) {
			slot := record.Slice(mbrSlotsAt+i*mbrSlotSize, mbrSlotSize)
			start := at + slot.LE32(first)
			if slot[kind] == 0x05 || slot[kind] == 0x0f || slot[kind] == 0x85 {
				start = extended + slot.LE32(first)
				next = start
			}
			if start*sector <= old.Offset && (start+slot.LE32(count))*sector >= old.End() {
				put32(slot, count, max(slot.LE32(count), end/sector-start))
				slot[lastAddress], slot[lastAddress+1], slot[lastAddress+2] = chs(start + slot.LE32(count) - 1)
			}
		}
		d.write(record, at*sector)
		if at == 0 {
			extended = next
		}
		raw.Require(next < 0 || next > at, "chain of logical partitions: it leads backwards")
		at = next
	}
}
