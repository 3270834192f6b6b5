package identify

import (
	"bytes"
	"debug/elf"
	"io"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/ext4"
	"github.com/ingot/ingot/internal/read/diskread/fat"
	"github.com/ingot/ingot/internal/read/diskread/raw"
	"github.com/ingot/ingot/internal/read/diskread/table"
	"github.com/ingot/ingot/internal/read/diskread/xfs"
)

const (
	bootCodeSize = 440
	lvmAlignment = 1 << 20
	// lvmReach ends the search on a disk that claims an absurd size.
	lvmReach = 1 << 40
)

// Volume is an ext or XFS filesystem on a disk.
type Volume struct {
	*diskread.FS
	// Start is its offset on the disk.
	Start int64
}

// Probe is what a disk shows of how it boots.
type Probe struct {
	// Architecture is amd64 or arm64, or empty if it cannot be told.
	Architecture string
	BIOS, UEFI   bool
	Partitioned  bool
	Volumes      []Volume
}

// HasBootLoader reports whether firmware can start the disk.
func (p *Probe) HasBootLoader() bool { return p.BIOS || p.UEFI }

// Probe looks into the disk. Filesystems that it cannot read are passed over.
func (f *File) Probe() (_ *Probe, err error) {
	disk, err := f.Disk()
	if err != nil {
		return nil, err
	}
	layout, err := table.Read(disk, table.SmallSector)
	if err != nil {
		return nil, err
	}
	defer raw.Catch(&err)
	partitions := layout.Partitions
	p := &Probe{Partitioned: len(partitions) > 0}
	if raw.HasMagic(disk, sectorSize-2, "\x55\xaa") {
		p.BIOS = slices.ContainsFunc(raw.Read(disk, 0, bootCodeSize), func(b byte) bool { return b != 0 })
	}
	if !p.Partitioned {
		partitions = []table.Partition{{Size: disk.Size()}}
	}
	for _, partition := range partitions {
		p.add(disk, partition)
	}
	for _, volume := range p.Volumes {
		p.readArchitecture(volume)
	}
	return p, nil
}

func (p *Probe) add(disk *io.SectionReader, partition table.Partition) {
	content := io.NewSectionReader(disk, partition.Start, partition.Size)
	switch {
	case fat.Detect(content):
		p.findUEFILoader(content)
	case raw.HasMagic(content, sectorSize, "LABELONE"):
		// The linear volumes of a new image each lie in one piece.
		for at := int64(lvmAlignment); at < min(partition.Size, lvmReach); at += lvmAlignment {
			p.addVolume(io.NewSectionReader(content, at, partition.Size-at), partition.Start+at)
		}
	default:
		p.addVolume(content, partition.Start)
	}
}

func (p *Probe) addVolume(content *io.SectionReader, start int64) {
	var fs *diskread.FS
	var err error
	switch {
	case xfs.Detect(content):
		fs, err = xfs.Open(content)
	case ext4.Detect(content):
		fs, err = ext4.Open(content)
	}
	if fs != nil && err == nil {
		p.Volumes = append(p.Volumes, Volume{fs, start})
	}
}

// removableLoaders are what UEFI starts on a machine that has no boot entries.
var removableLoaders = map[string]string{"BOOTX64.EFI": "amd64", "BOOTAA64.EFI": "arm64"}

func (p *Probe) findUEFILoader(content *io.SectionReader) {
	fs, err := fat.Open(content)
	if err != nil {
		return
	}
	defer raw.Catch(&err)
	entries := fs.Inode(fs.Root).Entries()
	for _, folder := range []string{"EFI", "BOOT"} {
		i := slices.IndexFunc(entries, func(e diskread.Entry) bool { return strings.EqualFold(e.Name, folder) })
		if i < 0 {
			return
		}
		entries = fs.Inode(entries[i].ID).Entries()
	}
	for _, entry := range entries {
		if architecture := removableLoaders[strings.ToUpper(entry.Name)]; architecture != "" {
			p.UEFI, p.Architecture = true, architecture
		}
	}
}

var machines = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}

func (p *Probe) readArchitecture(volume Volume) {
	shell, _ := volume.ReadFile(volume.Root, "/bin/sh")
	if program, err := elf.NewFile(bytes.NewReader(shell)); err == nil && p.Architecture == "" {
		p.Architecture = machines[program.Machine]
	}
}
