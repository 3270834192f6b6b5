package partition

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/ingot/ingot/formats/layout"
)

const (
	biosSector = 512

	kernelSectorAt = 0x5c  // GRUB_BOOT_MACHINE_KERNEL_SECTOR, in boot.img
	blocklistAt    = 0x1f4 // the first grub_pc_bios_boot_blocklist, in core.img
)

// BIOSBoot is GRUB's boot.img and core.img, both unpatched.
type BIOSBoot struct {
	BootImage, CoreImage []byte
}

// CheckBIOS says why a layout has no place for GRUB's core image.
func CheckBIOS(l *layout.Layout) error {
	var cause string
	switch {
	case l.Table == layout.NoTable:
		cause = "a disk with no partition table; add the element block-device-mbr, -gpt or -efi"
	case l.SectorSize != biosSector:
		cause = fmt.Sprintf("%d-byte sectors; boot by UEFI alone, or use 512", l.SectorSize)
	case l.Table == layout.GPT && biosBootIndex(l) < 0:
		cause = "GPT with no BIOS boot partition; add `{name: BSP, type: 'EF02', size: 8MiB}` to the partitions"
	case l.Table == layout.GPT && inUse(l, l.Partitions[biosBootIndex(l)].Name):
		cause = fmt.Sprintf("%s, the BIOS boot partition, which GRUB overwrites; remove its mkfs or pvs node", l.Partitions[biosBootIndex(l)].Name)
	default:
		return nil
	}
	return fmt.Errorf("%s: BIOS cannot boot from %s", l.Source, cause)
}

func inUse(l *layout.Layout, partition string) bool {
	for _, group := range l.VolumeGroups {
		if slices.ContainsFunc(group.Physical, func(pv layout.PhysicalVolume) bool { return pv.Base == partition }) {
			return true
		}
	}
	return slices.ContainsFunc(l.Filesystems, func(fs layout.Filesystem) bool { return fs.Base == partition })
}

func biosBootIndex(l *layout.Layout) int {
	return slices.IndexFunc(l.Partitions, func(p layout.Partition) bool { return p.IsBIOSBoot() })
}

// WriteBIOS embeds GRUB as grub-bios-setup does: the core image goes in the
// BIOS boot partition or after the MBR, and each image is told where to go on.
func (d Disk) WriteBIOS(images BIOSBoot) error {
	if err := CheckBIOS(d.Layout); err != nil {
		return err
	}
	if len(images.BootImage) != biosSector || len(images.CoreImage) <= biosSector {
		return errors.New("GRUB's boot.img must be one sector long and its core.img longer; check the image's GRUB packages")
	}
	room, fix := layout.Extent{Offset: biosSector, Size: d.Layout.Align - biosSector}, "raise align in partitioning"
	if i := biosBootIndex(d.Layout); i >= 0 {
		name := d.Layout.Partitions[i].Name
		room, fix = d.Extents[i], "make "+name+" larger"
	}
	if int64(len(images.CoreImage)) > room.Size {
		return fmt.Errorf("%s: GRUB's core image needs %d bytes and has %d; %s", d.Layout.Source, len(images.CoreImage), room.Size, fix)
	}
	boot, core, start := bytes.Clone(images.BootImage), bytes.Clone(images.CoreImage), uint64(room.Offset/biosSector)
	binary.LittleEndian.PutUint64(boot[kernelSectorAt:], start)
	binary.LittleEndian.PutUint64(core[blocklistAt:], start+1)
	if _, err := d.File.WriteAt(core, room.Offset); err != nil {
		return err
	}
	_, err := d.File.WriteAt(boot[:diskSignatureAt], 0)
	return err
}
