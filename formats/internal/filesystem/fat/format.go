package fat

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/fat12"
	"github.com/diskfs/go-diskfs/filesystem/fat16"
	"github.com/diskfs/go-diskfs/filesystem/fat32"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
)

// Readers tell the width of a FAT from its count of clusters, which go-diskfs
// does not check. From these counts of sectors on, each width is valid.
const (
	fat16Sectors = 10240
	fat32Sectors = 67584

	// Beyond this, go-diskfs's count of FAT sectors can overflow.
	maxBytes = 128 << 30
)

// Offsets in the boot sector, named as in Microsoft's FAT specification.
const (
	bpbBytsPerSec = 11
	bpbSecPerClus = 13
	bpbRsvdSecCnt = 14
	bpbRootEntCnt = 17
	bpbTotSec16   = 19
	bpbMedia      = 21
	bpbFATSz16    = 22
	bpbHiddSec    = 28
	bpbTotSec32   = 32
	bpbFATSz32    = 36
	bpbBkBootSec  = 50
	bsVolID       = 39
	bsVolID32     = 67

	fsiFreeCount = 488 // in FAT32's second sector
)

var le = binary.LittleEndian

// geometry is where the parts of a filesystem lie, in bytes from its start.
type geometry struct {
	bits                 int
	media                byte
	tableAt, tableBytes  int64 // of the first of two copies
	rootAt, rootBytes    int64 // FAT32 has no fixed root directory
	dataAt, clusterBytes int64
	clusters             int64
}

// format makes an empty filesystem.
func format(job *mkfs.Job) (*geometry, error) {
	if job.Size > maxBytes {
		return nil, fmt.Errorf("FAT filesystems of more than %d GiB are not supported; make %s smaller", maxBytes>>30, job.Base)
	}
	bits, err := create(job)
	if err != nil {
		return nil, err
	}
	boot := make([]byte, 512)
	if _, err := job.Volume.ReadAt(boot, 0); err != nil {
		return nil, err
	}
	if bits != 32 && job.SectorSize != 512 {
		if err := widenSectors(job, boot); err != nil {
			return nil, err
		}
	}
	g := readGeometry(boot, bits)
	// go-diskfs can leave the table too short for the last two clusters.
	if most := g.tableBytes*8/int64(bits) - firstCluster; g.clusters > most {
		g.clusters = most
		setSectors(boot, (g.dataAt+most*g.clusterBytes)/job.SectorSize)
	}
	return g, writeBootSector(job, boot, bits)
}

func create(job *mkfs.Job) (bits int, err error) {
	storage := file.New(job.Volume, false)
	switch sectors := job.Size / job.SectorSize; {
	case sectors >= fat32Sectors:
		_, err = fat32.Create(storage, job.Size, 0, job.SectorSize, job.Label, true)
		return 32, err
	case sectors >= fat16Sectors:
		_, err = fat16.Create(storage, sectors*512, 0, 512, job.Label, true)
		return 16, err
	default:
		_, err = fat12.Create(storage, sectors*512, 0, 512, job.Label, true)
		return 12, err
	}
}

// widenSectors keeps every count of sectors and makes the sectors larger,
// because go-diskfs makes FAT12 and FAT16 only with 512-byte ones.
func widenSectors(job *mkfs.Job, boot []byte) error {
	if _, err := job.Volume.WriteAt(make([]byte, readGeometry(boot, 16).dataAt), 0); err != nil {
		return err
	}
	le.PutUint16(boot[bpbBytsPerSec:], uint16(job.SectorSize))
	le.PutUint16(boot[bpbRootEntCnt:], le.Uint16(boot[bpbRootEntCnt:])*uint16(job.SectorSize/512))
	return nil
}

func readGeometry(boot []byte, bits int) *geometry {
	// A count is in its 16-bit field or, when that is 0, in its 32-bit one.
	count := func(short, long int) int64 {
		if n := le.Uint16(boot[short:]); n != 0 {
			return int64(n)
		}
		return int64(le.Uint32(boot[long:]))
	}
	sector := int64(le.Uint16(boot[bpbBytsPerSec:]))
	g := &geometry{
		bits:         bits,
		media:        boot[bpbMedia],
		tableAt:      int64(le.Uint16(boot[bpbRsvdSecCnt:])) * sector,
		tableBytes:   count(bpbFATSz16, bpbFATSz32) * sector,
		rootBytes:    int64(le.Uint16(boot[bpbRootEntCnt:])) * slotBytes,
		clusterBytes: int64(boot[bpbSecPerClus]) * sector,
	}
	g.rootAt = g.tableAt + 2*g.tableBytes
	g.dataAt = g.rootAt + g.rootBytes
	g.clusters = (count(bpbTotSec16, bpbTotSec32)*sector - g.dataAt) / g.clusterBytes
	return g
}

func setSectors(boot []byte, sectors int64) {
	if le.Uint16(boot[bpbTotSec16:]) != 0 {
		le.PutUint16(boot[bpbTotSec16:], uint16(sectors))
	} else {
		le.PutUint32(boot[bpbTotSec32:], uint32(sectors))
	}
}

func writeBootSector(job *mkfs.Job, boot []byte, bits int) error {
	serial, err := strconv.ParseUint(strings.ReplaceAll(job.UUID, "-", ""), 16, 32)
	if err != nil {
		return fmt.Errorf("read the serial: %w", err)
	}
	serialAt, copies := bsVolID, []int64{0}
	if bits == 32 {
		serialAt, copies = bsVolID32, []int64{0, int64(le.Uint16(boot[bpbBkBootSec:]))}
	}
	le.PutUint32(boot[serialAt:], uint32(serial))
	le.PutUint32(boot[bpbHiddSec:], uint32(job.DiskOffset/job.SectorSize))
	for _, sector := range copies {
		if _, err := job.Volume.WriteAt(boot, sector*job.SectorSize); err != nil {
			return err
		}
	}
	return nil
}
