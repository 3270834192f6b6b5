// Package fat reads FAT12, FAT16 and FAT32 with long names. FAT has no owners
// or modes: all is root's, with mode 0755 for directories and 0644 for files.
package fat

import (
	"cmp"
	"fmt"
	"io"
	"math/bits"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const (
	entrySize = 32
	// Below this count of clusters, table entries have 12 bits.
	fat12Clusters = 4085
	firstCluster  = 2
)

// An inode's number is the offset of its directory entry. The root has none.
type reader struct {
	disk                          *io.SectionReader
	table                         raw.Bytes
	entryBits                     int64
	clusterSize, clusters, dataAt int64
	root                          diskread.Extents
}

// Detect reports whether disk starts with a FAT boot sector.
func Detect(disk io.ReaderAt) bool {
	b := make(raw.Bytes, 512)
	if n, _ := disk.ReadAt(b, 0); n < len(b) {
		return false
	}
	return (b.String(54, 3) == "FAT" || b.String(82, 3) == "FAT") && b.LE16(11) >= 512 &&
		bits.OnesCount64(uint64(b.LE16(11)*b.U8(13))) == 1
}

// Open reads the boot sector and the allocation table.
func Open(disk *io.SectionReader) (_ *diskread.FS, err error) {
	defer raw.Catch(&err)
	raw.Require(Detect(disk), "FAT boot sector")
	b := raw.Read(disk, 0, 512)
	sector := b.LE16(11)
	tableAt, tableSize := b.LE16(14)*sector, cmp.Or(b.LE16(22), b.LE32(36))*sector
	rootAt, rootSize := tableAt+b.U8(16)*tableSize, b.LE16(17)*entrySize
	r := &reader{
		disk: disk, table: raw.Read(disk, tableAt, tableSize), entryBits: 16,
		clusterSize: sector * b.U8(13), dataAt: rootAt + (rootSize+sector-1)/sector*sector,
	}
	r.clusters = (cmp.Or(b.LE16(19), b.LE32(32))*sector - r.dataAt) / r.clusterSize
	volume := b.From(39)
	r.root = diskread.Extents{{Length: rootSize, Source: disk, At: rootAt}}
	if b.LE16(22) == 0 { // as in Linux, whatever the count of clusters
		r.entryBits, volume = 32, b.From(67)
		r.root = r.chain(b.LE32(44))
	} else if r.clusters < fat12Clusters {
		r.entryBits = 12
	}
	_, label := r.entries(r.root)
	if label = strings.TrimRight(cmp.Or(label, volume.String(4, 11)), " "); label == "NO NAME" {
		label = ""
	}
	return &diskread.FS{
		Type: "vfat", UUID: fmt.Sprintf("%04X-%04X", volume.LE16(2), volume.LE16(0)),
		Label: label, Inode: r.inode,
	}, nil
}

func (r *reader) next(cluster int64) int64 {
	switch r.entryBits {
	case 12:
		return r.table.LE16(cluster*3/2) >> (cluster % 2 * 4) & 0xfff
	case 16:
		return r.table.LE16(cluster * 2)
	}
	return r.table.LE32(cluster*4) & 0x0fffffff
}

func (r *reader) chain(cluster int64) (list diskread.Extents) {
	for count := int64(0); cluster >= firstCluster && cluster < firstCluster+r.clusters; count++ {
		raw.Require(count < r.table.Len()*8/r.entryBits, "chain of clusters")
		list.Add(diskread.Extent{
			Offset: count * r.clusterSize, Length: r.clusterSize,
			Source: r.disk, At: r.dataAt + (cluster-firstCluster)*r.clusterSize,
		})
		cluster = r.next(cluster)
	}
	return list
}

func (r *reader) inode(id diskread.ID) *diskread.Inode {
	n := &diskread.Inode{Mode: unix.S_IFDIR | 0o755, ModTime: time.Unix(0, 0)}
	extents := r.root
	if id.Number != 0 {
		e := raw.Read(r.disk, id.Number, entrySize)
		first := e.LE16(26)
		if r.entryBits == 32 {
			first |= e.LE16(20) << 16
		}
		extents = r.chain(first)
		clock, date := int(e.LE16(22)), int(e.LE16(24))
		n.ModTime = time.Date(1980+date>>9, time.Month(date>>5&15), date&31, clock>>11, clock>>5&63, clock&31*2, 0, time.UTC)
		if e.U8(11)&attrDirectory == 0 {
			n.Mode, n.Size = unix.S_IFREG|0o644, e.LE32(28)
			last := len(extents) - 1
			raw.Require(n.Size == 0 || last >= 0 && n.Size <= extents[last].Offset+extents[last].Length, "chain of clusters")
		}
	}
	n.Extents = func() diskread.Extents { return extents }
	n.Entries = func() diskread.Entries { list, _ := r.entries(extents); return list }
	return n
}
