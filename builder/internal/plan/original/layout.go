package original

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/internal/read/diskread/btrfs"
	"github.com/ingot/ingot/internal/read/diskread/raw"
	"github.com/ingot/ingot/internal/read/imagefs"
)

const diskName = "image0"

type describer struct {
	*layout.Layout
	files *imagefs.Image
}

// describe says why, if the disk holds what cannot be made anew.
func describe(files *imagefs.Image) (_ *layout.Layout, err error) {
	defer raw.Catch(&err)
	disk := files.Disk
	d := describer{files: files, Layout: &layout.Layout{
		Source: files.Path, Disk: layout.Node{Name: diskName}, SectorSize: cmp.Or(disk.Table.SectorSize, 512),
		Original: &layout.Original{Path: files.Path, Size: disk.Bytes.Size()},
	}}
	for _, v := range disk.Volumes {
		if err := d.addFilesystem(v); err != nil {
			return nil, fmt.Errorf("%s %w", v, err)
		}
	}
	for _, group := range disk.Groups {
		if err := d.addGroup(group); err != nil {
			return nil, err
		}
	}
	if err := d.addPartitions(); err != nil {
		return nil, err
	}
	d.chooseGrowingVolume()
	return d.Layout, nil
}

// nameOf is unlike any name that LVM allows.
func nameOf(v *imagefs.Volume) string {
	switch {
	case v.Logical != nil:
		return v.Logical.Name
	case v.Partition.Number == 0:
		return diskName
	}
	return v.String()
}

func (d describer) addPartitions() error {
	table := d.files.Disk.Table
	volumes := slices.DeleteFunc(slices.Clone(d.files.Disk.Volumes), func(v *imagefs.Volume) bool { return v.Partition.Number == 0 })
	slices.SortFunc(volumes, func(a, b *imagefs.Volume) int { return cmp.Compare(a.Partition.Start, b.Partition.Start) })
	var end int64
	for i, v := range volumes {
		p := v.Partition
		if p.Start < end {
			return fmt.Errorf("%s overlaps the one before it", v)
		}
		end = p.Start + p.Size
		part := layout.Partition{Node: layout.Node{Name: nameOf(v)}, Number: p.Number, UUID: p.UUID, Size: layout.Amount{Bytes: p.Size}}
		if table.GPT {
			d.Table, part.GPTType = layout.GPT, strings.ToUpper(p.Type)
		} else {
			kind, _ := strconv.ParseUint(p.Type, 16, 8)
			d.Table, part.MBRType, part.Logical = layout.MBR, byte(kind), p.Number > 4
		}
		if i == len(volumes)-1 && d.isMadeAnew(part.Name) {
			part.Size = layout.Amount{Percent: 100}
		}
		d.Partitions = append(d.Partitions, part)
		d.Original.Partitions = append(d.Original.Partitions, layout.Extent{Offset: p.Start, Size: p.Size})
	}
	if len(volumes) > 0 {
		d.Align = volumes[0].Partition.Start // the room for GRUB after an MBR
	}
	return nil
}

func (d describer) isMadeAnew(name string) bool {
	return slices.ContainsFunc(d.Filesystems, func(fs layout.Filesystem) bool { return fs.Base == name }) ||
		slices.ContainsFunc(d.VolumeGroups, func(g layout.VolumeGroup) bool { return liesOn(&g, name) })
}

// addFilesystem passes over what is not mounted, which is copied as it is.
func (d describer) addFilesystem(v *imagefs.Volume) error {
	mounts := d.files.MountsOf(v)
	if len(mounts) == 0 {
		return nil
	}
	switch {
	case v.FS.Type == "btrfs" && (mounts[0].Top != btrfs.TopLevel || len(mounts) > 1):
		return errors.New("is btrfs with subvolumes, which Ingot cannot write")
	case len(mounts) > 1:
		return fmt.Errorf("is mounted on both %s and %s", mounts[0].Point, mounts[1].Point)
	case v.FS.Type == "squashfs":
		return errors.New("is squashfs, which Ingot cannot write into a disk")
	}
	d.Filesystems = append(d.Filesystems, layout.Filesystem{
		Node: layout.Node{Name: mounts[0].Point}, Base: nameOf(v), Partition: v.Partition.Number, MountPoint: mounts[0].Point,
		Type: layout.Type(v.FS.Type), Label: v.FS.Label, UUID: v.FS.UUID, Options: mkfsOptions(v),
		HashSeed: uuid.NewSHA1(uuid.NameSpaceOID, []byte(v.FS.UUID)).String(),
	})
	return nil
}

// mkfsOptions keeps the choices that still matter once the filesystem has
// grown on a node, or that its system may rely on.
func mkfsOptions(v *imagefs.Volume) (options []string) {
	switch layout.Type(v.FS.Type) {
	case layout.Ext2, layout.Ext3, layout.Ext4:
		const inodes, blocks, logBlockSize, journalSize = 0, 4, 0x18, 0x14c // s_jnl_blocks[16]
		super := raw.Read(v.Bytes, 1024, 1024)
		ratio := super.LE32(blocks) << (10 + super.LE32(logBlockSize)) / max(super.LE32(inodes), 1)
		options = []string{"-i", fmt.Sprint(min(max((ratio+2048)/4096*4096, 4096), 64<<20))}
		if journal := super.LE32(journalSize) >> 20; journal >= 4 {
			options = append(options, "-J", fmt.Sprint("size=", journal))
		}
	case layout.XFS:
		const roCompat, incompat = 212, 216
		super := raw.Read(v.Bytes, 0, 512)
		options = []string{"-m", fmt.Sprintf("reflink=%d,inobtcount=%d,bigtime=%d", super.BE32(roCompat)>>2&1, super.BE32(roCompat)>>3&1, super.BE32(incompat)>>3&1)}
	}
	return options
}
