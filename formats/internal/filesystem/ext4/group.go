package ext4

import (
	"bytes"
	"encoding/binary"

	"github.com/ingot/ingot/formats/internal/filesystem/placement"
	"github.com/ingot/ingot/formats/internal/sparse"
)

// descriptor is ext4_group_desc. With blocks of 4 KiB, no count has a high half.
type descriptor struct {
	BlockBitmap, InodeBitmap, InodeTable       uint32
	FreeBlocks, FreeInodes, Directories, Flags uint16
	_                                          uint32
	BlockBitmapSum, InodeBitmapSum             uint16
	UnusedInodes, Checksum                     uint16

	// Without the 64bit feature it ends here.
	BlockBitmapHi, InodeBitmapHi, InodeTableHi uint32
	_                                          [12]byte
	BlockBitmapSumHi, InodeBitmapSumHi         uint16
	_                                          uint32
}

const (
	shortDescriptor, longDescriptor = 32, 64

	// A bitmap with such a flag has not been written, and is implied.
	inodeUninit, blockUninit = 0x1, 0x2
)

func blockAt(low, high uint32) int64 { return int64(high)<<32 | int64(low) }

func (d *descriptor) blockBitmap() int64 { return blockAt(d.BlockBitmap, d.BlockBitmapHi) }
func (d *descriptor) inodeBitmap() int64 { return blockAt(d.InodeBitmap, d.InodeBitmapHi) }
func (d *descriptor) inodeTable() int64  { return blockAt(d.InodeTable, d.InodeTableHi) }

// blockRange is a run of blocks, counted in blocks.
type blockRange struct{ first, count int64 }

// group is a block group.
type group struct {
	descriptor
	// used holds the blocks in use, from the group's start. They may overlap.
	used    []blockRange
	changed bool
}

// readGroups returns the free space, counting the blocks of the two directories
// that mke2fs made, which are written anew.
func (w *writer) readGroups() (free []sparse.Range, err error) {
	w.groups = make([]group, w.inodeCount/w.groupInodes)
	table := make([]byte, int64(len(w.groups))*w.descriptorSize)
	if _, err := w.Volume.ReadAt(table, blockSize); err != nil {
		return nil, err
	}
	for i := range int64(len(w.groups)) {
		var raw [longDescriptor]byte
		copy(raw[:], table[i*w.descriptorSize:][:w.descriptorSize])
		g := &w.groups[i]
		if _, err := binary.Decode(raw[:], le, &g.descriptor); err != nil {
			return nil, err
		}
		if hasSuperblock(i) {
			w.note(blockRange{i * w.groupBlocks, 1 + blocksFor(int64(len(table))) + w.reservedGDTBlocks})
		}
		w.note(blockRange{g.blockBitmap(), 1})
		w.note(blockRange{g.inodeBitmap(), 1})
		w.note(blockRange{g.inodeTable(), blocksFor(w.groupInodes * w.inodeSize)})
	}
	released, err := w.directoryBlocks()
	if err != nil {
		return nil, err
	}
	var all sparse.Map
	for i := range w.groups {
		ranges, err := w.readGroup(int64(i), released)
		if err != nil {
			return nil, err
		}
		for _, r := range ranges {
			all.Add(sparse.Range{Offset: (int64(i)*w.groupBlocks + r.first) * blockSize, Length: r.count * blockSize}, blockSize)
		}
	}
	for _, block := range released {
		w.blocks.Put(block*blockSize, make([]byte, blockSize))
	}
	return all.Ranges, nil
}

// readGroup returns a group's free blocks, and leaves exactly the others in used.
func (w *writer) readGroup(number int64, released []int64) (free []blockRange, err error) {
	g := &w.groups[number]
	bits := w.bitmap(number)
	if g.Flags&blockUninit == 0 {
		if _, err := w.Volume.ReadAt(bits, g.blockBitmap()*blockSize); err != nil {
			return nil, err
		}
	}
	if bits.countFree() != g.FreeBlocks {
		return nil, ErrUnusual
	}
	for _, block := range released {
		if block/w.groupBlocks == number {
			bits.clear(block % w.groupBlocks)
			g.changed = true
		}
	}
	g.used, free = bits.ranges()
	return free, nil
}

// directoryBlocks lists the blocks that mke2fs gave the root and lost+found.
func (w *writer) directoryBlocks() (blocks []int64, err error) {
	for _, number := range []uint32{rootInode, lostFoundInode} {
		raw := make([]byte, mapBytes)
		if _, err := w.Volume.ReadAt(raw, w.inodeOffset(number)+iBlock); err != nil {
			return nil, err
		}
		var root struct {
			Header  extentHeader
			Extents [rootExtents]extent
		}
		if _, err := binary.Decode(raw, le, &root); err != nil || root.Header.Magic != extentMagic || root.Header.Depth != 0 {
			return nil, ErrUnusual
		}
		for _, e := range root.Extents[:root.Header.Entries] {
			for i := range int64(e.Count) {
				blocks = append(blocks, blockAt(e.Start, uint32(e.StartHi))+i)
			}
		}
	}
	return blocks, nil
}

func blocksFor(bytes int64) int64 { return sparse.RoundUp(bytes, blockSize) / blockSize }

func (w *writer) inodeOffset(number uint32) int64 {
	index := int64(number) - 1
	return w.groups[index/w.groupInodes].inodeTable()*blockSize + index%w.groupInodes*w.inodeSize
}

// note adds blocks to those in use in their groups.
func (w *writer) note(r blockRange) {
	for r.count > 0 {
		g, first := &w.groups[r.first/w.groupBlocks], r.first%w.groupBlocks
		count := min(r.count, w.groupBlocks-first)
		if last := len(g.used) - 1; last >= 0 && g.used[last].first+g.used[last].count == first {
			g.used[last].count += count
		} else {
			g.used = append(g.used, blockRange{first, count})
		}
		r = blockRange{r.first + count, r.count - count}
	}
}

func (w *writer) markUsed(runs []placement.Run) {
	for _, run := range runs {
		r := blockRange{run.Offset / blockSize, run.Length / blockSize}
		w.note(r)
		for number := r.first / w.groupBlocks; number*w.groupBlocks < r.first+r.count; number++ {
			w.groups[number].changed = true
		}
	}
}

// bitmap returns a group's block bitmap, as far as used tells.
func (w *writer) bitmap(number int64) bitmap {
	bits := newBitmap(min(w.groupBlocks, w.blockCount-number*w.groupBlocks))
	for _, r := range w.groups[number].used {
		bits.set(r)
	}
	return bits
}

// writeGroups writes the bitmaps that changed, and every copy of the descriptors
// and of the superblock.
func (w *writer) writeGroups() error {
	var table bytes.Buffer
	var freeBlocks int64
	for i := range int64(len(w.groups)) {
		g := &w.groups[i]
		w.writeBitmaps(i)
		freeBlocks += int64(g.FreeBlocks)
		if g.Checksum = 0; w.checksums {
			g.Checksum = uint16(checksum(w.checksumSeed, encode(uint32(i)), encode(g.descriptor)[:w.descriptorSize]))
		}
		table.Write(encode(g.descriptor)[:w.descriptorSize])
	}
	for i := range int64(len(w.groups)) {
		if !hasSuperblock(i) {
			continue
		}
		start := i * w.groupBlocks * blockSize
		if err := w.updateSuperblock(max(start, superblockAt), freeBlocks); err != nil {
			return err
		}
		w.blocks.Put(start+blockSize, table.Bytes())
	}
	return nil
}

func (w *writer) writeBitmaps(number int64) {
	g := &w.groups[number]
	write := func(block int64, bits bitmap, size int64) (low, high uint16) {
		w.blocks.Put(block*blockSize, bits)
		if !w.checksums {
			return 0, 0
		}
		sum := checksum(w.checksumSeed, bits[:size/8])
		return uint16(sum), uint16(sum >> 16)
	}
	if inodes := min(w.usedInodes-number*w.groupInodes, w.groupInodes); inodes > 0 {
		bits := newBitmap(w.groupInodes)
		bits.set(blockRange{0, inodes})
		g.FreeInodes, g.Flags, g.changed = bits.countFree(), g.Flags&^inodeUninit, true
		if w.checksums {
			g.UnusedInodes = g.FreeInodes
		}
		g.InodeBitmapSum, g.InodeBitmapSumHi = write(g.inodeBitmap(), bits, w.groupInodes)
	}
	if g.changed {
		bits := w.bitmap(number)
		g.FreeBlocks, g.Flags = bits.countFree(), g.Flags&^blockUninit
		g.BlockBitmapSum, g.BlockBitmapSumHi = write(g.blockBitmap(), bits, w.groupBlocks)
	}
}
