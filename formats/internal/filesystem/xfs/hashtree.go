package xfs

import (
	"math/bits"
	"slices"
)

// hashName is xfs_da_hashname.
func hashName(name string) (hash uint32) {
	for _, letter := range []byte(name) {
		hash = uint32(letter) ^ bits.RotateLeft32(hash, 7)
	}
	return hash
}

// hashed leads from a name's hash to its entry, or from the highest hash in a
// block to that block.
type hashed struct{ Hash, Address uint32 }

// hashHeader is xfs_da3_blkinfo.
type hashHeader struct {
	Next, Previous uint32
	Magic, _       uint16
	_              uint32
	Address, _     uint64
	UUID           [16]byte
	Owner          uint64
}

const (
	nodeMagic = 0x3ebe
	// hashRoom is what follows the header and the counts of a node or a directory's leaf.
	hashRoom = blockSize - 64
	hashMost = hashRoom / 8
)

// hashBlock is a block of a tree of hashes, without its header.
type hashBlock struct {
	magic   uint16
	highest uint32
	body    []byte
}

// hashTree puts nodes above the leaves of a directory or of attributes. It returns
// the blocks from the file's block number first on, of which the first is the root.
func (w *writer) hashTree(level []hashBlock, first uint32, owner uint64) []unplaced {
	finish := func(b hashBlock, previous, next uint32) unplaced {
		return func(address uint64) []byte {
			header := hashHeader{Next: next, Previous: previous, Magic: b.magic, Address: address, UUID: w.id, Owner: owner}
			return seal(encode(header, b.body), blockSize, 12)
		}
	}
	var below []unplaced
	for height := uint16(1); len(level) > 1; height++ {
		var pointers []hashed
		for i, b := range level {
			at := first + 1 + uint32(len(below))
			previous, next := siblings(at, i, len(level), 0)
			below, pointers = append(below, finish(b, previous, next)), append(pointers, hashed{b.highest, at})
		}
		level = nil
		for _, part := range shares(pointers, hashMost) {
			level = append(level, hashBlock{nodeMagic, part[len(part)-1].Hash, encode(uint16(len(part)), height, uint32(0), part)})
		}
	}
	return slices.Insert(below, 0, finish(level[0], 0, 0))
}

// hashTreeBlocks counts the blocks that hashTree makes of so many leaves.
func hashTreeBlocks(leaves int) int {
	if leaves == 1 {
		return 1
	}
	return leaves + hashTreeBlocks(divideUp(leaves, hashMost))
}
