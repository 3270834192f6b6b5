// Package partition writes partition tables, and the BIOS boot code that lives in
// and beside them.
package partition

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"strconv"

	"github.com/diskfs/go-diskfs/backend"
	"github.com/diskfs/go-diskfs/partition/gpt"
	"github.com/diskfs/go-diskfs/partition/mbr"

	"github.com/ingot/ingot/formats/layout"
)

// diskSignatureAt is where an MBR's boot code ends.
const diskSignatureAt = 440

// Disk is a file and the partitions that it is to have.
type Disk struct {
	File    *os.File
	Size    int64
	Layout  *layout.Layout
	Extents []layout.Extent // parallel to Layout.Partitions
}

// view moves go-diskfs's writes along the disk, and hides the file's Sync.
type view struct {
	backend.WritableFile
	offset int64
}

func (v view) WriteAt(data []byte, offset int64) (int, error) {
	return v.WritableFile.WriteAt(data, v.offset+offset)
}

// WriteTable writes the partition table, if the layout has one.
func (d Disk) WriteTable() error {
	switch d.Layout.Table {
	case layout.GPT:
		return d.writeGPT()
	case layout.MBR:
		return d.writeMBR()
	}
	return nil
}

func (d Disk) writeGPT() error {
	sector := d.Layout.SectorSize
	table := gpt.Table{LogicalSectorSize: int(sector), PhysicalSectorSize: int(sector), GUID: d.Layout.DiskID}
	for i, part := range d.Layout.Partitions {
		table.Partitions = append(table.Partitions, &gpt.Partition{
			Index: part.Number, Name: part.Name, GUID: part.UUID, Type: gpt.Type(part.GPTType),
			Start: uint64(d.Extents[i].Offset / sector), Size: uint64(d.Extents[i].Size),
		})
	}
	if err := table.Write(view{WritableFile: d.File}, d.Size); err != nil {
		return err
	}
	// go-diskfs's own protective MBR wraps around at 2 TiB.
	whole := layout.Extent{Offset: sector, Size: min(d.Size-sector, math.MaxUint32*sector)}
	protective := d.entry(mbr.GPTProtective, false, whole, 0)
	if whole.End()/sector > heads*sectors*cylinders {
		// UEFI's value for an end that has no such address is all ones.
		protective.EndHead = 0xff
	}
	return d.writeRecord(0, protective)
}

func (d Disk) writeMBR() error {
	var entries []*mbr.Partition
	for i, part := range d.Layout.Partitions {
		if !part.Logical {
			entries = append(entries, d.entry(mbr.Type(part.MBRType), part.Boot, d.Extents[i], 0))
			continue
		}
		start := d.withRecord(i).Offset
		entries = append(entries, d.entry(mbr.ExtendedLBA, false, layout.Extent{Offset: start, Size: d.Size - start}, 0))
		if err := d.writeLogical(i); err != nil {
			return err
		}
		break
	}
	signature, err := strconv.ParseUint(d.Layout.DiskID, 16, 32)
	if err != nil {
		return fmt.Errorf("read the disk's id: %w", err)
	}
	if _, err := d.File.WriteAt(binary.LittleEndian.AppendUint32(nil, uint32(signature)), diskSignatureAt); err != nil {
		return err
	}
	return d.writeRecord(0, entries...)
}

// withRecord is a logical partition together with its boot record.
func (d Disk) withRecord(i int) layout.Extent {
	return layout.Extent{Offset: d.Extents[i].Offset - d.Layout.Align, Size: d.Extents[i].Size + d.Layout.Align}
}

// writeLogical writes the chain of extended boot records. Each is a small MBR
// that places its partition from itself, and the next record from the first.
func (d Disk) writeLogical(first int) error {
	for i := first; i < len(d.Extents); i++ {
		part, record := d.Layout.Partitions[i], d.withRecord(i).Offset
		entries := []*mbr.Partition{d.entry(mbr.Type(part.MBRType), part.Boot, d.Extents[i], record)}
		if i+1 < len(d.Extents) {
			entries = append(entries, d.entry(mbr.ExtendedCHS, false, d.withRecord(i+1), d.withRecord(first).Offset))
		}
		if err := d.writeRecord(record, entries...); err != nil {
			return err
		}
	}
	return nil
}

func (d Disk) writeRecord(offset int64, entries ...*mbr.Partition) error {
	table := mbr.Table{Partitions: entries}
	return table.Write(view{d.File, offset}, d.Size)
}

func (d Disk) entry(kind mbr.Type, boot bool, extent layout.Extent, origin int64) *mbr.Partition {
	sector := d.Layout.SectorSize
	p := &mbr.Partition{Type: kind, Bootable: boot, Start: uint32((extent.Offset - origin) / sector), Size: uint32(extent.Size / sector)}
	p.StartHead, p.StartSector, p.StartCylinder = chs(extent.Offset / sector)
	p.EndHead, p.EndSector, p.EndCylinder = chs(extent.End()/sector - 1)
	return p
}

// The customary geometry.
const heads, sectors, cylinders = 255, 63, 1024

// chs gives the three address bytes of a sector.
func chs(lba int64) (head, sector, cylinder byte) {
	lba = min(lba, heads*sectors*cylinders-1)
	c := lba / (heads * sectors)
	return byte(lba / sectors % heads), byte(lba%sectors+1) | byte(c>>8)<<6, byte(c)
}
