package btrfs

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"

	"github.com/ingot/ingot/formats/internal/filesystem/estimate"
	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/internal/filesystem/placement"
	"github.com/ingot/ingot/formats/internal/sparse"
)

// fileExtent starts btrfs_file_extent_item. Inline content follows it at once.
type fileExtent struct {
	Generation, Bytes uint64
	_                 uint32
	Type              uint8
}

const (
	inlineExtent, regularExtent = 0, 1

	longestExtent = 128 * mib
	readSize      = 256 << 10
	checksumBytes = 4
	// Four such items fill a leaf.
	checksumsInItem = (nodeRoom/4 - itemHeaderBytes) / checksumBytes
)

func (w *writer) addInline(inode *mkfs.Inode, content []byte) uint64 {
	header := fileExtent{Generation: generation, Bytes: uint64(len(content)), Type: inlineExtent}
	w.files.add(item{key{number(inode), fileExtentKey, 0}, encode(header, content)})
	return header.Bytes
}

// run is a range of a file and its address, which is 0 for a hole.
type run struct{ offset, size, at int64 }

// addContent describes a regular file's content, and completes its inode.
func (w *writer) addContent(ctx context.Context, inode *mkfs.Inode, core *inodeItem) error {
	if inode.Size == 0 {
		return ctx.Err()
	}
	file, err := w.Content.Open(inode.Entry)
	if err != nil {
		return err
	}
	defer file.Close()
	if inode.Size <= estimate.BtrfsInline {
		_, err := file.ReadAt(w.buffer[:inode.Size], 0)
		core.Bytes = w.addInline(inode, w.buffer[:inode.Size])
		return err
	}
	var end int64
	for _, placed := range inode.Runs {
		w.addRun(inode, run{offset: end, size: placed.From - end})
		for done := int64(0); done < placed.Length; done += longestExtent {
			w.addRun(inode, run{placed.From + done, min(placed.Length-done, longestExtent), placed.Offset + done})
		}
		end, core.Bytes = placed.From+placed.Length, core.Bytes+uint64(placed.Length)
	}
	w.addRun(inode, run{offset: end, size: sparse.RoundUp(inode.Size, blockSize) - end})
	if inode.Size >= placement.LeastSwap && placement.IsSwap(file) {
		// swapon refuses a file that lacks what chattr +C gives it.
		core.Flags |= flagNoChecksums | flagNoCopy
		return nil
	}
	return w.readChecksums(ctx, inode, file)
}

func (w *writer) readChecksums(ctx context.Context, inode *mkfs.Inode, file *os.File) error {
	for _, placed := range inode.Runs {
		for done := int64(0); done < placed.Length && ctx.Err() == nil; done += readSize {
			blocks := w.buffer[:min(placed.Length-done, readSize)]
			inside := min(int64(len(blocks)), inode.Size-placed.From-done)
			if _, err := file.ReadAt(blocks[:inside], placed.From+done); err != nil {
				return err
			}
			clear(blocks[inside:])
			w.addChecksums(placed.Offset+done, blocks)
		}
	}
	return ctx.Err()
}

func (w *writer) addRun(inode *mkfs.Inode, r run) {
	if r.size == 0 {
		return
	}
	var onDisk int64
	if r.at != 0 {
		onDisk = r.size
		owner := encode(extentItem{1, generation, extentOfData, dataRefKey}, uint64(fileTree), number(inode), r.offset, uint32(1))
		w.dataExtents = append(w.dataExtents, item{key{uint64(r.at), extentItemKey, uint64(r.size)}, owner})
	}
	header := fileExtent{Generation: generation, Bytes: uint64(r.size), Type: regularExtent}
	w.files.add(item{key{number(inode), fileExtentKey, uint64(r.offset)}, encode(header, r.at, onDisk, int64(0), r.size)})
}

func (w *writer) addChecksums(at int64, data []byte) {
	for block := range slices.Chunk(data, blockSize) {
		if n := len(w.checksums); n == 0 || !continues(w.checksums[n-1], at) {
			w.checksums = append(w.checksums, item{key: key{checksumObject, checksumKey, uint64(at)}})
		}
		last := &w.checksums[len(w.checksums)-1]
		last.data = binary.LittleEndian.AppendUint32(last.data, crc32.Checksum(block, castagnoli))
		at += blockSize
	}
}

// continues reports whether an item of checksums can take that of one more block.
func continues(checksums item, at int64) bool {
	count := len(checksums.data) / checksumBytes
	return count < checksumsInItem && checksums.Offset+uint64(count)*blockSize == uint64(at)
}
