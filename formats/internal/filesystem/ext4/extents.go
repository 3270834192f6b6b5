package ext4

import (
	"slices"

	"github.com/ingot/ingot/formats/internal/filesystem/placement"
)

// extentHeader is ext4_extent_header.
type extentHeader struct {
	Magic, Entries, Most, Depth uint16
	_                           uint32
}

// extent is ext4_extent.
type extent struct {
	First          uint32
	Count, StartHi uint16
	Start          uint32
}

// extentIndex is ext4_extent_idx.
type extentIndex struct {
	First, Block uint32
	BlockHi, _   uint16
}

const (
	extentMagic   = 0xf30a
	extentBytes   = 12 // and so have a header and an index
	longestExtent = 1 << 15
	rootExtents   = mapBytes/extentBytes - 1
	blockExtents  = blockSize/extentBytes - 1
)

// mapRuns gives a file its extent tree, whose root is in the inode.
func (w *writer) mapRuns(f *file, runs []placement.Run) error {
	var entries []byte
	for _, run := range runs {
		first, start, count := run.From/blockSize, run.Offset/blockSize, run.Length/blockSize
		for done := int64(0); done < count; done += longestExtent {
			at := start + done
			entries = append(entries, encode(extent{uint32(first + done), uint16(min(count-done, longestExtent)), uint16(at >> 32), uint32(at)})...)
		}
		f.blocks += count
	}
	var depth uint16
	for ; len(entries) > rootExtents*extentBytes; depth++ {
		var above []byte
		for part := range slices.Chunk(entries, blockExtents*extentBytes) {
			number, err := w.addBlock(f)
			if err != nil {
				return err
			}
			block := make([]byte, blockSize)
			if putExtentNode(block, depth, part); w.checksums {
				const tail = (1 + blockExtents) * extentBytes
				le.PutUint32(block[tail:], checksum(f.seed, block[:tail]))
			}
			w.blocks.Put(number*blockSize, block)
			above = append(above, encode(extentIndex{First: le.Uint32(part), Block: uint32(number), BlockHi: uint16(number >> 32)})...)
		}
		entries = above
	}
	putExtentNode(f.core.Map[:], depth, entries)
	f.core.Flags |= flagExtents
	return nil
}

func putExtentNode(node []byte, depth uint16, entries []byte) {
	header := extentHeader{Magic: extentMagic, Entries: uint16(len(entries) / extentBytes), Most: uint16(len(node)/extentBytes - 1), Depth: depth}
	copy(node, encode(header, entries))
}
