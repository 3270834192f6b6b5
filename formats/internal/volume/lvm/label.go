package lvm

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// LVM counts in these sectors whatever the disk's are.
const sector = 512

const (
	labelSector = 1
	areaAt      = 4096 // the metadata area, in a physical volume
)

// labelHeader is label_header in lvm2's label.h.
type labelHeader struct {
	Magic                [8]byte
	Sector               uint64
	Checksum, ContentsAt uint32
	Type                 [8]byte
}

// location is disk_locn.
type location struct{ Offset, Size int64 }

// physicalHeader is pv_header with its extension. Each list ends with a blank.
type physicalHeader struct {
	ID                      [32]byte
	Size                    int64
	Data, _, Metadata, _    location
	ExtensionVersion, Flags uint32
}

// areaHeader is mda_header with one raw_locn.
type areaHeader struct {
	Checksum     uint32
	Magic        [16]byte
	Version      uint32
	Area, Text   location
	TextChecksum uint32
}

func checksum(data []byte) uint32 {
	const initial = uint32(0xf597a6cf)
	return ^crc32.Update(^initial, crc32.IEEETable, data)
}

func (g *group) writeHeader(index int, description []byte) error {
	const inGroup = 1 // PV_EXT_USED
	pv, placed := g.Physical[index], g.placed.Physical[index]
	area := location{areaAt, pv.HeaderBytes - areaAt}
	// LVM keeps the old text while it writes the new.
	if 2*int64(len(description)+sector) > area.Size {
		return fmt.Errorf("its description has %d bytes, too many for %s; add a larger --metadatasize to its options", len(description), pv.Name)
	}
	label := padded(sector,
		labelHeader{Magic: [8]byte([]byte("LABELONE")), Sector: labelSector, ContentsAt: 32, Type: [8]byte([]byte("LVM2 001"))},
		physicalHeader{
			ID: [32]byte([]byte(pv.ID)), Size: placed.Size, Data: location{Offset: pv.HeaderBytes}, Metadata: area, ExtensionVersion: 2, Flags: inGroup,
		})
	binary.LittleEndian.PutUint32(label[16:], checksum(label[20:]))
	header := padded(sector, areaHeader{
		Magic: [16]byte([]byte(" LVM2 x[5A%r0N*>")), Version: 1, Area: area,
		Text: location{sector, int64(len(description))}, TextChecksum: checksum(description),
	})
	binary.LittleEndian.PutUint32(header, checksum(header[4:]))
	_, err := g.disk.WriteAt(encode(padded(areaAt, [labelSector * sector]byte{}, label), header, description), placed.Offset)
	return err
}
