package ext4

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
)

const (
	entryHeader  = 8
	longestName  = 255
	typeOfDir    = 2
	leafTail     = 12 // ext4_dir_entry_tail
	leafTailType = 0xde

	// Where dx_countlimit lies in dx_root and in dx_node.
	rootCountAt, nodeCountAt = 32, 8
	pointerBytes             = 8 // dx_entry, and dx_tail

	// lostFoundBlocks lets e2fsck add names without looking for free blocks.
	lostFoundBlocks = 4
)

// dirEntry is ext4_dir_entry_2, with the hash of its name.
type dirEntry struct {
	name        string
	inode, hash uint32
	kind        uint8
}

func (e dirEntry) size() int { return entryHeader + (len(e.name)+3)&^3 }

// put writes the entry as one that reaches to the end of a space.
func (e dirEntry) put(space []byte) {
	le.PutUint32(space, e.inode)
	le.PutUint16(space[4:], uint16(len(space)))
	space[6], space[7] = uint8(len(e.name)), e.kind
	copy(space[entryHeader:], e.name)
}

func putEntries(space []byte, entries []dirEntry) {
	if len(entries) == 0 {
		entries = []dirEntry{{}}
	}
	for _, e := range entries[:len(entries)-1] {
		e.put(space[:e.size()])
		space = space[e.size():]
	}
	entries[len(entries)-1].put(space)
}

// pointer is dx_entry: the block of a directory for the names from a hash on.
type pointer struct{ hash, block uint32 }

// directory is the blocks of one directory.
type directory struct {
	content   []byte
	checksums bool
	seed      uint32
}

// writeDirectory lists the names in one block or, if they need more, by hash.
func (w *writer) writeDirectory(f *file) error {
	entries, err := w.listEntries(f.Inode)
	if err != nil {
		return err
	}
	d := &directory{checksums: w.checksums, seed: f.seed}
	if d.fitting(entries) == len(entries) {
		d.addLeaf(entries)
		for f.Inode == w.lostFound && len(d.content) < lostFoundBlocks*blockSize {
			d.addLeaf(nil)
		}
	} else {
		dots, names := entries[:2], entries[2:]
		for i := range names {
			names[i].hash = hashName(names[i].name, w.hashSeed)
		}
		slices.SortFunc(names, func(a, b dirEntry) int { return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.name, b.name)) })
		if err := d.addHashed(dots, names); err != nil {
			return err
		}
		f.core.Flags |= flagIndex
	}
	f.size = int64(len(d.content))
	return w.writeBlocks(f, d.content)
}

// listEntries starts with . and ..
func (w *writer) listEntries(dir *mkfs.Inode) ([]dirEntry, error) {
	entries := append(make([]dirEntry, 0, 2+len(dir.Children)),
		dirEntry{name: ".", inode: w.numbers[dir.Index], kind: typeOfDir},
		dirEntry{name: "..", inode: w.numbers[dir.Parent().Index], kind: typeOfDir})
	for _, child := range dir.Children {
		if len(child.Text) > longestName {
			return nil, fmt.Errorf("the name %q is longer than %d bytes; shorten it", child.Text, longestName)
		}
		entries = append(entries, dirEntry{name: child.Text, inode: w.numbers[child.Inode.Index], kind: child.Inode.EntryType()})
	}
	return entries, nil
}

// room is what a tail of some size, which holds the checksum, leaves of a block.
func (d *directory) room(tail int) int {
	if d.checksums {
		return blockSize - tail
	}
	return blockSize
}

// fitting counts how many of the first entries one leaf holds.
func (d *directory) fitting(entries []dirEntry) int {
	room := d.room(leafTail)
	for i, e := range entries {
		if room -= e.size(); room < 0 {
			return i
		}
	}
	return len(entries)
}

// grow adds a block, which is valid until the next is added.
func (d *directory) grow() (block []byte, number uint32) {
	d.content = append(d.content, make([]byte, blockSize)...)
	return d.content[len(d.content)-blockSize:], uint32(len(d.content)/blockSize - 1)
}

func (d *directory) addLeaf(entries []dirEntry) uint32 {
	block, number := d.grow()
	room := d.room(leafTail)
	if putEntries(block[:room], entries); d.checksums {
		dirEntry{kind: leafTailType}.put(block[room:])
		le.PutUint32(block[blockSize-4:], checksum(d.seed, block[:room]))
	}
	return number
}

// addHashed writes the root of an index, leaves of names that are sorted by
// hash, and one level of nodes if the root cannot point at every leaf.
func (d *directory) addHashed(dots, names []dirEntry) error {
	d.grow()
	var pointers []pointer
	for first := 0; first < len(names); {
		count, hash := d.fitting(names[first:]), names[first].hash
		if first > 0 && names[first-1].hash == hash {
			hash |= 1 // says that the leaf before has names of this hash too
		}
		pointers = append(pointers, pointer{hash, d.addLeaf(names[first:][:count])})
		first += count
	}
	var levels uint8
	if len(pointers) > d.mostPointers(rootCountAt) {
		var nodes []pointer
		for part := range slices.Chunk(pointers, d.mostPointers(nodeCountAt)) {
			block, number := d.grow()
			putEntries(block, nil)
			d.putPointers(block, nodeCountAt, part)
			nodes = append(nodes, pointer{part[0].hash, number})
		}
		pointers, levels = nodes, 1
	}
	if len(pointers) > d.mostPointers(rootCountAt) {
		return fmt.Errorf("it holds %d names, more than ext4 can index; move some into folders", len(names))
	}
	const infoBytes = 8 // dx_root_info
	root := d.content[:blockSize]
	putEntries(root, dots)
	copy(root[rootCountAt-infoBytes:], []byte{0, 0, 0, 0, hashHalfMD4, infoBytes, levels, 0})
	d.putPointers(root, rootCountAt, pointers)
	return nil
}

func (d *directory) mostPointers(countAt int) int {
	return (d.room(pointerBytes) - countAt) / pointerBytes
}

func (d *directory) putPointers(block []byte, countAt int, pointers []pointer) {
	for i, p := range pointers {
		le.PutUint32(block[countAt+i*pointerBytes:], p.hash)
		le.PutUint32(block[countAt+i*pointerBytes+4:], p.block)
	}
	// The limit and the count take the place of the first hash.
	le.PutUint16(block[countAt:], uint16(d.mostPointers(countAt)))
	le.PutUint16(block[countAt+2:], uint16(len(pointers)))
	if d.checksums {
		le.PutUint32(block[blockSize-4:], checksum(d.seed, block[:countAt+len(pointers)*pointerBytes], block[blockSize-pointerBytes:]))
	}
}
