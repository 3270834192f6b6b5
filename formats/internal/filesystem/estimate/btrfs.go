package estimate

import (
	"path"

	"github.com/ingot/ingot/formats/internal/filesystem/arguments"
	"github.com/ingot/ingot/formats/internal/filesystem/subtree"
)

// The geometry that package btrfs pins.
const (
	BtrfsBlockSize = 4096
	BtrfsNodeSize  = 16384
	// BtrfsInline is the largest file that is kept among the metadata.
	BtrfsInline = 2048
	// BtrfsSystemChunk is the size of the chunk that describes the others.
	BtrfsSystemChunk = 8 * mib
	// BtrfsUnallocated is left at the end, for the kernel's first new chunks.
	BtrfsUnallocated = 16 * mib
)

// BtrfsCopies reads mkfs.btrfs's arguments, and returns how many copies of the
// metadata they ask for.
func BtrfsCopies(options []string) (int64, error) {
	profile := "dup"
	err := arguments.Table{
		"-f --force": nil, "-q --quiet": nil, "-K --nodiscard": nil,
		"-m --metadata":     arguments.OneOf(&profile, "dup", "single"),
		"-d --data":         arguments.OneOf(nil, "single"),
		"-n --nodesize":     arguments.OneOf(nil, "16384", "16k"),
		"-s --sectorsize":   arguments.OneOf(nil, "4096", "4k"),
		"--csum --checksum": arguments.OneOf(nil, "crc32c"),
	}.Read("mkfs.btrfs", options)
	if profile == "single" {
		return 1, err
	}
	return 2, err
}

// BtrfsMetadataChunk returns the size of a chunk for so many bytes of trees. The
// kernel copies every node that it changes, so it needs room beside them.
func BtrfsMetadataChunk(trees int64) int64 { return (divideUp(trees+trees/4, mib) + 32) * mib }

// Btrfs estimates a btrfs filesystem.
func Btrfs(content *subtree.Part, options []string) Estimate {
	const (
		perName   = 3*25 + 2*30 + 18 // its three items
		perInode  = 25 + 160 + 25 + 53
		perExtent = 3 * (25 + 53) // in the file, among all extents, and a hole before it
		perXattr  = 25 + 30
	)
	copies, _ := BtrfsCopies(options)
	var data, items int64
	for _, e := range content.Entries {
		if items += perName + 3*int64(len(path.Base(e.Path))); e.HardLink != "" {
			continue
		}
		items += perInode + int64(len(e.Target))
		for _, x := range e.Xattrs {
			// A large item can leave the leaf before it half empty.
			items += perXattr + int64(len(x.Name)+len(x.Value)+len(x.Value)/4096*4096)
		}
		if e.Size <= BtrfsInline {
			items += e.Size
			continue
		}
		blocks, runs := dataBlocks(content, e, BtrfsBlockSize)
		data, items = data+blocks*BtrfsBlockSize, items+5*blocks+runs*perExtent
	}
	trees := items + items/3 + 16*BtrfsNodeSize
	// The metadata follows the data, unless it would then cover the second
	// superblock, at 64 MiB.
	need := max(data+copies*BtrfsSystemChunk+4*mib, 65*mib) + copies*BtrfsMetadataChunk(trees) + BtrfsUnallocated
	return Estimate{Content: data + trees, Need: func(int64) int64 { return need }}
}
