package imagefs

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/btrfs"
	"github.com/ingot/ingot/internal/read/diskread/ext4"
	"github.com/ingot/ingot/internal/read/diskread/fat"
	"github.com/ingot/ingot/internal/read/diskread/lvm"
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

// Disk is what a guest would be given, and how it is divided.
type Disk struct {
	Bytes   *io.SectionReader
	Table   table.Table
	Groups  []*lvm.Group
	Volumes []*Volume // partitions in the table's order, then logical volumes
}

// Volume is the whole disk, a partition or a logical volume.
type Volume struct {
	// Partition has the number 0 unless this is one.
	Partition table.Partition
	Logical   *lvm.Volume
	// Bytes is nil for a logical volume that cannot be read.
	Bytes *io.SectionReader

	// At most one of these says what it holds.
	FS         *diskread.FS
	Swap       *Swap
	IsPhysical bool  // of LVM
	Problem    error // something known that cannot be read
}

// Swap is the header of a swap area.
type Swap struct{ UUID, Label string }

func (v *Volume) String() string {
	switch {
	case v.Logical != nil:
		return "logical volume " + v.Logical.Group.Name + "/" + v.Logical.Name
	case v.Partition.Number > 0:
		return fmt.Sprint("partition ", v.Partition.Number)
	}
	return "the disk"
}

func (v *Volume) isWholeDisk() bool { return v.Partition.Number == 0 && v.Logical == nil }

func (v *Volume) isUnknown() bool {
	return v.FS == nil && v.Swap == nil && !v.IsPhysical && v.Problem == nil
}

func (v *Volume) explain(err error) error {
	if v.isWholeDisk() {
		return err
	}
	return fmt.Errorf("%s: %w", v, err)
}

var errNoFilesystem = errors.New("no ext, xfs, btrfs, vfat or squashfs filesystem found; " +
	"the file must be a qcow2, raw, squashfs, tar or OCI image (qemu-img convert makes qcow2 from other formats)")

// readDisk takes an MBR's sectors to be large if only then its partitions hold anything.
func readDisk(bytes *io.SectionReader) (*Disk, error) {
	d, err := readVolumes(bytes, table.SmallSector)
	if err != nil || d.holdsAnything() {
		return d, err
	}
	if large, err := readVolumes(bytes, table.LargeSector); err == nil && large.holdsAnything() {
		return large, nil
	}
	return d, nil
}

func (d *Disk) holdsAnything() bool {
	return slices.ContainsFunc(d.Volumes, func(v *Volume) bool { return !v.isUnknown() })
}

func readVolumes(bytes *io.SectionReader, mbrSector int64) (d *Disk, err error) {
	d = &Disk{Bytes: bytes}
	if d.Table, err = table.Read(bytes, mbrSector); err != nil {
		return nil, err
	}
	partitions := d.Table.Partitions
	if len(partitions) == 0 {
		partitions = []table.Partition{{Size: bytes.Size()}}
	}
	var physical []*io.SectionReader
	for _, p := range partitions {
		v := &Volume{Partition: p, Bytes: io.NewSectionReader(bytes, p.Start, p.Size)}
		if p.Start+p.Size > bytes.Size() {
			return nil, v.explain(raw.ErrCutOff)
		}
		if v.Problem = v.probe(); v.IsPhysical {
			physical = append(physical, v.Bytes)
		}
		d.Volumes = append(d.Volumes, v)
	}
	if d.Groups, err = lvm.Read(physical); err != nil {
		return nil, err
	}
	for _, group := range d.Groups {
		d.addLogicalVolumes(group)
	}
	return d, nil
}

func (d *Disk) addLogicalVolumes(group *lvm.Group) {
	for _, logical := range group.Volumes {
		if logical.Hidden || logical.Dormant || logical.Kind == lvm.ThinPool {
			continue
		}
		v := &Volume{Logical: logical}
		if v.Bytes, v.Problem = logical.Open(); v.Problem == nil {
			v.Problem = v.probe()
		}
		d.Volumes = append(d.Volumes, v)
	}
}

func (v *Volume) probe() (err error) {
	// Detection would take a read error for the lack of a filesystem.
	start := make(raw.Bytes, 128<<10)
	if _, err := v.Bytes.ReadAt(start, 0); err != nil && err != io.EOF {
		return err
	}
	const swapMagic = "SWAPSPACE2" // ends the first page, of 4 or 64 KiB
	switch {
	case lvm.Detect(v.Bytes):
		v.IsPhysical = true
		return nil
	case start.String(0, 6) == "LUKS\xba\xbe":
		return errors.New("it is encrypted with LUKS, and cannot be read")
	case start.String(4<<10-10, 10) == swapMagic || start.String(64<<10-10, 10) == swapMagic:
		v.Swap = &Swap{UUID: start.UUID(1036), Label: start.CString(1052, 16)}
		return nil
	}
	for _, kind := range filesystems {
		if kind.detect(v.Bytes) {
			v.FS, err = kind.open(v.Bytes)
			return err
		}
	}
	return nil
}
