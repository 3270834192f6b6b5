// Package identify tells from its bytes what a file is, and how it boots.
package identify

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/internal/read/diskread/qcow2"
	"github.com/ingot/ingot/internal/read/diskread/raw"
	"github.com/ingot/ingot/internal/read/unpack"
)

// Format is a kind of file. Those of disks have Glance's spelling.
type Format string

// The formats. Raw has no mark, so it stands for all that is not known.
const (
	Raw        Format = "raw"
	QCOW2      Format = "qcow2"
	VHD        Format = "vhd"
	VHDX       Format = "vhdx"
	VMDK       Format = "vmdk"
	VDI        Format = "vdi"
	ISO        Format = "iso"
	Kernel     Format = "kernel"
	Ramdisk    Format = "ramdisk"
	Archive    Format = "archive"
	Compressed Format = "compressed"
)

const (
	cpioMagic  = "07070"
	tarMagic   = "ustar"
	tarMagicAt = 257
	vhdMagic   = "conectix"
	sectorSize = 512
)

var magics = []struct {
	offset int64
	text   string
	format Format
}{
	{0, "QFI\xfb", QCOW2},
	{0, vhdMagic, VHD},
	{0, "vhdxfile", VHDX},
	{0, "KDMV", VMDK},
	{0x40, "\x7f\x10\xda\xbe", VDI},
	{0, cpioMagic, Ramdisk},
	{0, "\x1f\x8b\x08", Compressed},
	{0, "\xfd7zXZ\x00", Compressed},
	{0, "\x28\xb5\x2f\xfd", Compressed},
	{0, "BZh", Compressed},
	{0, "PK\x03\x04", Archive},
	{tarMagicAt, tarMagic, Archive},
	{0x202, "HdrS", Kernel},       // x86
	{0x38, "ARM\x64", Kernel},     // arm64
	{0, "MZ\x00\x00zimg", Kernel}, // EFI zboot
	{0x8001, "CD001\x01", ISO},
}

// File is an open file of a known format.
type File struct {
	*io.SectionReader
	Path   string
	Format Format
	file   *os.File
}

// Open opens a file for reading and finds its format.
func Open(path string) (*File, error) {
	// Opening a pipe would wait for its writer.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file; name the image's file, such as image.qcow2", path)
	case info.Size() == 0:
		return nil, fmt.Errorf("%s is empty; build or copy it again", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{SectionReader: io.NewSectionReader(file, 0, info.Size()), Path: path, file: file}
	f.Format = f.detect()
	return f, nil
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

func (f *File) detect() Format {
	// A fixed VHD is a raw disk with a footer.
	if f.Size() > sectorSize && raw.HasMagic(f, f.Size()-sectorSize, vhdMagic) && !qcow2.Detect(f) {
		return VHD
	}
	for _, magic := range magics {
		if !raw.HasMagic(f, magic.offset, magic.text) {
			continue
		}
		if magic.format == Compressed {
			return f.detectInside()
		}
		return magic.format
	}
	return Raw
}

func (f *File) detectInside() Format {
	plain, err := unpack.Decompress(io.NewSectionReader(f, 0, f.Size()))
	if err != nil {
		return Compressed
	}
	defer plain.Close()
	start := make([]byte, sectorSize)
	_, _ = io.ReadFull(plain, start) // what is missing stays zero
	for _, magic := range magics {
		matches := strings.HasPrefix(string(start[min(magic.offset, sectorSize):]), magic.text)
		if matches && (magic.format == Ramdisk || magic.format == Kernel || magic.format == Archive) {
			return magic.format
		}
	}
	return Compressed
}

// RequireImage explains why a file is of no use to a machine or a cloud.
func (f *File) RequireImage() error {
	switch f.Format {
	case Archive:
		return fmt.Errorf("%s is an archive, not a disk image; build with -t qcow2 or -t raw", f.Path)
	case Compressed:
		return fmt.Errorf("%s is a compressed file, not a disk image; decompress it first", f.Path)
	}
	return nil
}

// Disk returns the bytes that a guest sees. The error is errors.ErrUnsupported
// for formats other than raw and qcow2.
func (f *File) Disk() (*io.SectionReader, error) {
	switch f.Format {
	case Raw:
		return f.SectionReader, nil
	case QCOW2:
		return qcow2.Open(f.SectionReader)
	}
	return nil, fmt.Errorf("reading %s: %w", f.Format, errors.ErrUnsupported)
}

// KernelAndRamdisk returns the files that the baremetal element wrote beside
// the image, or nothing unless both are there.
func (f *File) KernelAndRamdisk() (kernel, ramdisk string) {
	name := strings.TrimSuffix(f.Path, filepath.Ext(f.Path))
	kernel, ramdisk = name+".vmlinuz", name+".initrd"
	for _, path := range []string{kernel, ramdisk} {
		if _, err := os.Stat(path); err != nil {
			return "", ""
		}
	}
	return kernel, ramdisk
}
