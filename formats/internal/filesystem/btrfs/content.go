package btrfs

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/ingot/ingot/formats/internal/filesystem/estimate"
	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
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
	checksumBytes = 4
	// Four such items fill a leaf.
	checksumsInItem = (nodeRoom/4 - itemHeaderBytes) / checksumBytes
)

func (w *writer) addInline(inode *mkfs.Inode, content []byte) uint64 {
	header := fileExtent{Generation: generation, Bytes: uint64(len(content)), Type: inlineExtent}
	w.files = append(w.files, item{key{number(inode), fileExtentKey, 0}, encode(header, content)})
	return header.Bytes
}

// run is a range of a file and its address, which is 0 for a hole.
type run struct{ offset, size, at int64 }

// addContent writes a regular file, and returns the bytes that it takes.
func (w *writer) addContent(ctx context.Context, inode *mkfs.Inode) (taken uint64, err error) {
	if inode.Size <= estimate.BtrfsInline {
		err = w.ReadContent(ctx, inode.Entry, func(_ int64, data []byte) error {
			taken = w.addInline(inode, data[:inode.Size])
			return nil
		})
		return taken, err
	}
	var last run
	// finish records the last run, and the hole from there to an offset.
	finish := func(next int64) {
		end := last.offset + last.size
		w.addRun(inode, last)
		w.addRun(inode, run{offset: end, size: next - end})
	}
	err = w.ReadContent(ctx, inode.Entry, func(offset int64, data []byte) error {
		for taken += uint64(len(data)); len(data) > 0; {
			at, size, err := w.allocate(int64(len(data)))
			if err != nil {
				return err
			}
			w.out.Put(at, data[:size])
			w.addChecksums(at, data[:size])
			startsChunk := at == w.data[len(w.data)-1].start
			if startsChunk || offset != last.offset+last.size || last.size == 0 || last.size+size > longestExtent {
				finish(offset)
				last = run{offset: offset, at: at}
			}
			last.size, offset, data = last.size+size, offset+size, data[size:]
		}
		return nil
	})
	finish(sparse.RoundUp(inode.Size, blockSize))
	return taken, err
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
	w.files = append(w.files, item{key{number(inode), fileExtentKey, uint64(r.offset)}, encode(header, r.at, onDisk, int64(0), r.size)})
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
