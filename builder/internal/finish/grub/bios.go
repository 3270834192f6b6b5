package grub

import (
	"errors"
	"io/fs"

	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/formats/disk"
)

// biosDir is where the shim of grub-install leaves boot code for the disk.
const biosDir = "/tmp/ingot-bios-boot"

// BIOSBoot returns the boot code that grub-install was asked to write to the
// disk, or nil. Call it before the image's /tmp is emptied.
func BIOSBoot(root rootfs.Root) (*disk.BIOSBoot, error) {
	boot, err := root.ReadFile(biosDir + "/boot.img")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	core, coreErr := root.ReadFile(biosDir + "/core.img")
	return &disk.BIOSBoot{BootImage: boot, CoreImage: core}, errors.Join(err, coreErr)
}
