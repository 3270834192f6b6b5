package grub

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/ingot/ingot/formats/disk"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/internal/text/shellquote"
)

// Disk is what hooks are told the disk is called. No such device exists.
const Disk = "/dev/ingot-disk"

func device(partition int) string {
	if partition == 0 {
		return Disk
	}
	return Disk + strconv.Itoa(partition)
}

// Devices returns the value of IMAGE_BLOCK_DEVICES.
func Devices(l *layout.Layout) string {
	entries := []string{fmt.Sprintf("[%s]=%s", shellquote.Quote(l.Disk.Name), Disk)}
	for _, p := range l.Partitions {
		entries = append(entries, fmt.Sprintf("[%s]=%s", shellquote.Quote(p.Name), device(p.Number)))
	}
	return strings.Join(entries, " ")
}

// Check says why GRUB could not start from a layout.
func Check(l *layout.Layout, onlyBIOS bool) error {
	if _, volume := l.VolumeOf(l.Holding("/boot")); volume != nil && volume.Type == layout.Thin {
		return fmt.Errorf("%s:%d: %s holds /boot, and GRUB cannot read a thin volume; mount a partition or a linear volume of 500MiB at /boot",
			l.Source, volume.Line, volume.Name)
	}
	if onlyBIOS {
		return disk.CheckBIOS(l)
	}
	return nil
}

// GRUB's names, where they are not Linux's.
var (
	tableModules      = map[layout.Table]string{layout.MBR: "msdos", layout.GPT: "gpt"}
	filesystemModules = map[layout.Type]string{layout.Ext3: "ext2", layout.Ext4: "ext2", layout.VFAT: "fat"}
)

// provisionalDisk is what the shims tell of before there is a layout.
const provisionalDisk = "provisional=1 disk=" + Disk + " table=gpt\n" +
	"filesystem / " + Disk + "1 ext2 00000000-0000-4000-8000-000000000000 root 00000000-0000-4000-8000-000000000001\n"

// describe returns the shell code from which the shims learn the layout.
func describe(l *layout.Layout) string {
	if l == nil {
		return provisionalDisk
	}
	var code strings.Builder
	fmt.Fprintf(&code, "disk=%s table=%s bios_dir=%s\n", Disk, tableModules[l.Table], biosDir)
	if l.Original != nil {
		fmt.Fprintln(&code, "existing=1")
	}
	if err := disk.CheckBIOS(l); err != nil {
		fmt.Fprintf(&code, "why_no_bios=%s\n", shellquote.Quote(err.Error()))
	}
	for _, mountPoint := range l.MountPoints() {
		f := l.Holding(mountPoint)
		module := cmp.Or(filesystemModules[f.Type], string(f.Type))
		var partitionUUID string
		for _, p := range l.Partitions {
			if p.Number == f.Partition {
				partitionUUID = p.UUID
			}
		}
		name := device(f.Partition)
		if group, volume := l.VolumeOf(f); volume != nil {
			name = "/dev/mapper/" + group.MapperName(volume)
		}
		fmt.Fprintln(&code, shellquote.Join("filesystem", mountPoint, name, module, f.UUID, f.Label, partitionUUID))
	}
	return code.String()
}
