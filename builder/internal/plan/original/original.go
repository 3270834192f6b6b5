// Package original describes the existing image that a build is to change:
// its system, and its disk as a layout that keeps every id.
package original

import (
	"debug/elf"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/read/diskread/raw"
	"github.com/ingot/ingot/internal/read/imagefs"
)

// Image is what a plan needs of an existing image.
type Image struct {
	Distribution inventory.Distribution
	Manager      inventory.Manager // empty if it has neither dpkg nor rpm
	// Arch is in Debian's spelling, or empty if /bin/sh does not tell.
	Arch string
	// Layout is nil if the image is no disk, or else if WhyNoLayout is set.
	Layout      *layout.Layout
	WhyNoLayout error
	// BootsByBIOS says that the disk's first sector holds code.
	BootsByBIOS bool
}

// Read looks into the image at path.
func Read(path string, options imagefs.Options) (*Image, error) {
	files, err := imagefs.Open(path, options)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	has := func(path string) bool {
		info, err := files.Stat(path[1:])
		return err == nil && info.Size() > 0
	}
	if !has("/bin/sh") {
		return nil, errors.New(path + " has no /bin/sh, so no hook could run in it")
	}
	image := &Image{
		Distribution: inventory.ReadDistribution(func(path string) ([]byte, error) { return fs.ReadFile(files, path[1:]) }),
		Arch:         architecture(files),
	}
	if has(inventory.DpkgStatus) && has("/usr/bin/apt-get") {
		image.Manager = inventory.Dpkg
	} else if has("/usr/bin/dnf") || has("/usr/bin/yum") {
		image.Manager = inventory.RPM
	}
	if files.Disk == nil || files.Mounts[0].FS.Type == "squashfs" && len(files.Disk.Volumes) == 1 {
		return image, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if image.Layout, image.WhyNoLayout = describe(files); image.Layout != nil {
		image.Layout.Original.ModTime = info.ModTime()
	}
	image.BootsByBIOS = raw.HasMagic(files.Disk.Bytes, 510, "\x55\xaa") && !raw.HasMagic(files.Disk.Bytes, 0, strings.Repeat("\x00", 440))
	return image, nil
}

var machines = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}

func architecture(files fs.FS) string {
	shell, err := files.Open("bin/sh")
	if err != nil {
		return ""
	}
	defer shell.Close()
	program, err := elf.NewFile(shell.(io.ReaderAt))
	if err != nil {
		return ""
	}
	if name, known := machines[program.Machine]; known {
		return name
	}
	return strings.ToLower(strings.TrimPrefix(program.Machine.String(), "EM_"))
}
