package cloudimage

import (
	"errors"
	"fmt"
	"io"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/btrfs"
	"github.com/ingot/ingot/internal/read/diskread/ext4"
	"github.com/ingot/ingot/internal/read/diskread/fat"
	"github.com/ingot/ingot/internal/read/diskread/raw"
	"github.com/ingot/ingot/internal/read/diskread/squashfs"
	"github.com/ingot/ingot/internal/read/diskread/table"
	"github.com/ingot/ingot/internal/read/diskread/xfs"
)

// filesystems is ordered by the length of the magic, so the surest comes first.
var filesystems = []struct {
	detect func(io.ReaderAt) bool
	open   func(*io.SectionReader) (*diskread.FS, error)
}{
	{squashfs.Detect, squashfs.Open},
	{xfs.Detect, xfs.Open},
	{fat.Detect, fat.Open},
	{btrfs.Detect, btrfs.Open},
	{ext4.Detect, ext4.Open},
}

// volume is a filesystem and the partition it is on, if any.
type volume struct {
	fs        *diskread.FS
	partition table.Partition
}

func (v volume) isWholeDisk() bool { return v.partition.Number == 0 }

var errNoFilesystem = errors.New("no ext4, xfs, btrfs or squashfs filesystem found; " +
	"the file must be a qcow2, raw, squashfs or tar image (qemu-img convert makes qcow2 from other formats)")

func findVolumes(disk *io.SectionReader) (volumes []volume, err error) {
	partitions, err := table.Read(disk)
	if err != nil {
		return nil, err
	}
	if len(partitions) == 0 {
		partitions = []table.Partition{{Size: disk.Size()}}
	}
	for _, p := range partitions {
		fs, err := openFilesystem(disk, p)
		if err != nil && p.Number > 0 {
			err = fmt.Errorf("partition %d: %w", p.Number, err)
		}
		if err != nil {
			return nil, err
		}
		if fs != nil {
			volumes = append(volumes, volume{fs, p})
		}
	}
	return volumes, nil
}

// openFilesystem returns nil for a partition without files, such as swap.
func openFilesystem(disk *io.SectionReader, p table.Partition) (*diskread.FS, error) {
	if p.Start+p.Size > disk.Size() {
		return nil, raw.ErrCutOff
	}
	section := io.NewSectionReader(disk, p.Start, p.Size)
	// Detection would take a read error for the lack of a filesystem.
	if _, err := section.ReadAt(make([]byte, 128<<10), 0); err != nil && err != io.EOF {
		return nil, err
	}
	switch {
	case raw.HasMagic(section, 512, "LABELONE"):
		return nil, errors.New("it is an LVM volume, which cannot be a base; use the distribution's image without LVM")
	case raw.HasMagic(section, 0, "LUKS\xba\xbe"):
		return nil, errors.New("it is encrypted, and cannot be a base")
	}
	for _, kind := range filesystems {
		if kind.detect(section) {
			return kind.open(section)
		}
	}
	return nil, nil
}
