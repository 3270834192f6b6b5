package vhd

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/google/uuid"
)

const (
	footerSize       = 512
	headerSize       = 1024
	batmapHeaderSize = 512

	footerChecksumOffset = 64
	headerChecksumOffset = 36

	formatVersion   = 0x00010000
	featureReserved = 2 // must always be set
	diskTypeDynamic = 3

	// Xen refuses to resize a disk of another creator, and expects a batmap
	// in one of this version.
	creator        = "tap\x00"
	creatorVersion = 0x00010003
	batmapVersion  = 0x00010002
)

var epoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

type geometry struct {
	Cylinders      uint16
	Heads, Sectors uint8
}

// geometryOf follows the appendix of the VHD specification.
func geometryOf(size int64) geometry {
	total := min(size/sectorSize, 65535*16*255)
	heads, sectors := max((total/17+1023)/1024, 4), int64(17)
	switch {
	case total >= 65535*16*63:
		heads, sectors = 16, 255
	case total/31 >= 16*1024:
		heads, sectors = 16, 63
	case heads > 16 || total/17 >= heads*1024:
		heads, sectors = 16, 31
	}
	return geometry{uint16(total / sectors / heads), uint8(heads), uint8(sectors)}
}

type footer struct {
	Cookie                    [8]byte
	Features, Version         uint32
	HeaderOffset              uint64
	Created                   uint32
	Creator                   [4]byte
	CreatorVersion, CreatorOS uint32
	OriginalSize, CurrentSize uint64
	Geometry                  geometry
	DiskType, Checksum        uint32
	ID                        uuid.UUID
}

type header struct {
	Cookie                  [8]byte
	NextOffset, TableOffset uint64
	Version                 uint32
	TableEntries, BlockSize uint32
}

// batmapHeader is dd_batmap_hdr of Xen's libvhd.
type batmapHeader struct {
	Cookie                     [8]byte
	Offset                     uint64
	Sectors, Version, Checksum uint32
}

func encodeFooter(size int64, created time.Time, id uuid.UUID) []byte {
	return seal(footerSize, footerChecksumOffset, footer{
		Cookie:         [8]byte([]byte("conectix")),
		Features:       featureReserved,
		Version:        formatVersion,
		HeaderOffset:   footerSize,
		Created:        uint32(min(max(created.Unix()-epoch.Unix(), 0), math.MaxUint32)),
		Creator:        [4]byte([]byte(creator)),
		CreatorVersion: creatorVersion,
		OriginalSize:   uint64(size),
		CurrentSize:    uint64(size),
		Geometry:       geometryOf(size),
		DiskType:       diskTypeDynamic,
		ID:             id,
	})
}

func encodeHeader(blocks int64) []byte {
	return seal(headerSize, headerChecksumOffset, header{
		Cookie:       [8]byte([]byte("cxsparse")),
		NextOffset:   math.MaxUint64,
		TableOffset:  tableOffset,
		Version:      formatVersion,
		TableEntries: uint32(blocks),
		BlockSize:    blockSize,
	})
}

func encodeBatmapHeader(offset int64, batmap []byte) []byte {
	return encode(batmapHeaderSize, batmapHeader{
		Cookie:   [8]byte([]byte("tdbatmap")),
		Offset:   uint64(offset),
		Sectors:  uint32(len(batmap) / sectorSize),
		Version:  batmapVersion,
		Checksum: checksum(batmap),
	})
}

// seal encodes a structure that holds its own checksum.
func seal(size, checksumOffset int, structure any) []byte {
	data := encode(size, structure)
	binary.BigEndian.PutUint32(data[checksumOffset:], checksum(data))
	return data
}

func encode(size int, structure any) []byte {
	data := make([]byte, size)
	if _, err := binary.Encode(data, binary.BigEndian, structure); err != nil {
		panic(err) // each structure has a fixed size that fits
	}
	return data
}

func checksum(data []byte) (sum uint32) {
	for _, b := range data {
		sum += uint32(b)
	}
	return ^sum
}
