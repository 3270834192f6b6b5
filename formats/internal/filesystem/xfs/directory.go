package xfs

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
)

// A directory's names, their hashes and the list of its free space each have a
// range of its block numbers.
const (
	hashesFrom    = 32 << 30 / blockSize
	freeSpaceFrom = 2 * hashesFrom

	namesFrom      = 64 // in a block, after xfs_dir3_data_hdr
	freeSpaceMost  = (blockSize - 64) / 2
	onlyLeafMagic  = 0x3df1
	otherLeafMagic = 0x3dff
)

// directoryHeader is xfs_dir3_blk_hdr.
type directoryHeader struct {
	Magic      [4]byte
	_          uint32
	Address, _ uint64
	UUID       [16]byte
	Owner      uint64
}

// entryBytes is the size of xfs_dir2_data_entry.
func entryBytes(name string) int { return (12 + len(name) + 7) &^ 7 }

// writeDirectory uses the smallest of the four forms that holds the names.
func (w *writer) writeDirectory(dir *mkfs.Inode, room int) (fork, error) {
	if short := w.shortDirectory(dir, room); short != nil {
		return fork{format: formatLocal, bytes: short, size: int64(len(short))}, nil
	}
	owner := w.number(dir)
	names, hashes := w.packNames(slices.Concat([]mkfs.Name{{Text: ".", Inode: dir}, {Text: "..", Inode: dir.Parent()}}, dir.Children))
	if tail := encode(hashes, uint32(len(hashes)), uint32(0)); len(names) == 1 && namesFrom+len(names[0])+len(tail) <= blockSize {
		only, _ := w.namesBlock("XDB3", names[0], tail, owner)
		return w.writeFork([]unplaced{only}, blockSize, owner, room)
	}
	var extents extentList
	if err := w.writeIndexed(&extents, names, hashes, owner); err != nil {
		return fork{}, err
	}
	return w.mapExtents(extents, int64(len(names))*blockSize, owner, room)
}

// shortDirectory returns nil if the names do not fit in the inode. Inodes come
// first on the disk, so their numbers fit in 32 bits.
func (w *writer) shortDirectory(dir *mkfs.Inode, room int) []byte {
	short := encode(uint8(len(dir.Children)), uint8(0), uint32(w.number(dir.Parent())))
	offset := namesFrom + entryBytes(".") + entryBytes("..")
	for _, name := range dir.Children {
		short = append(short, encode(uint8(len(name.Text)), uint16(offset), []byte(name.Text), name.Inode.EntryType(), uint32(w.number(name.Inode)))...)
		if offset += entryBytes(name.Text); len(short) > room {
			return nil
		}
	}
	return short
}

// packNames returns the entries of each block, and their places by hash.
func (w *writer) packNames(names []mkfs.Name) (blocks [][]byte, hashes []hashed) {
	var filling []byte
	for _, name := range names {
		entry := make([]byte, entryBytes(name.Text))
		if namesFrom+len(filling)+len(entry) > blockSize {
			blocks, filling = append(blocks, filling), nil
		}
		offset := namesFrom + len(filling)
		copy(entry, encode(w.number(name.Inode), uint8(len(name.Text)), []byte(name.Text), name.Inode.EntryType()))
		binary.BigEndian.PutUint16(entry[len(entry)-2:], uint16(offset))
		filling = append(filling, entry...)
		hashes = append(hashes, hashed{hashName(name.Text), uint32((len(blocks)*blockSize + offset) / 8)})
	}
	slices.SortStableFunc(hashes, func(a, b hashed) int { return cmp.Compare(a.Hash, b.Hash) })
	return append(blocks, filling), hashes
}

// namesBlock marks what lies between the entries and the tail as unused, and
// returns its size too.
func (w *writer) namesBlock(name string, entries, tail []byte, owner uint64) (unplaced, uint16) {
	start := namesFrom + len(entries)
	unused := make([]byte, blockSize-start-len(tail))
	var largestFree [8]uint16
	if len(unused) > 0 {
		largestFree[0], largestFree[1] = uint16(start), uint16(len(unused))
		copy(unused, encode(uint16(0xffff), uint16(len(unused))))
		binary.BigEndian.PutUint16(unused[len(unused)-2:], uint16(start))
	}
	return w.directoryBlock(name, owner, largestFree[:], entries, unused, tail), uint16(len(unused))
}

func (w *writer) directoryBlock(name string, owner uint64, body ...any) unplaced {
	return func(address uint64) []byte {
		return seal(encode(directoryHeader{Magic: magic(name), Address: address, UUID: w.id, Owner: owner}, encode(body...)), blockSize, 4)
	}
}

// writeIndexed writes the leaf form, or the node form if one leaf is too few.
func (w *writer) writeIndexed(extents *extentList, names [][]byte, hashes []hashed, owner uint64) error {
	data, free := make([]unplaced, len(names)), make([]uint16, len(names))
	for i, entries := range names {
		data[i], free[i] = w.namesBlock("XDD3", entries, nil, owner)
	}
	leaf := func(magic uint16, part []hashed, tail []byte) hashBlock {
		return hashBlock{magic, part[len(part)-1].Hash, encode(uint16(len(part)), [6]byte{}, part, make([]byte, hashRoom-8*len(part)-len(tail)), tail)}
	}
	var leaves []hashBlock
	var freeSpace []unplaced
	if tail := encode(free, uint32(len(free))); 8*len(hashes)+len(tail) <= hashRoom {
		leaves = append(leaves, leaf(onlyLeafMagic, hashes, tail))
	} else {
		for _, part := range shares(hashes, hashMost) {
			leaves = append(leaves, leaf(otherLeafMagic, part, nil))
		}
		for part := range slices.Chunk(free, freeSpaceMost) {
			first, count := uint32(len(freeSpace)*freeSpaceMost), uint32(len(part))
			freeSpace = append(freeSpace, w.directoryBlock("XDF3", owner, first, count, count, uint32(0), part))
		}
	}
	return errors.Join(
		w.placeBlocks(extents, 0, data),
		w.placeBlocks(extents, hashesFrom, w.hashTree(leaves, hashesFrom, owner)),
		w.placeBlocks(extents, freeSpaceFrom, freeSpace))
}
