package btrfs

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
)

// key is btrfs_disk_key.
type key struct {
	Object uint64
	Type   uint8
	Offset uint64
}

func (k key) append(data []byte) []byte {
	le := binary.LittleEndian
	return le.AppendUint64(append(le.AppendUint64(data, k.Object), k.Type), k.Offset)
}

type item struct {
	key
	data []byte
}

// nodeHeader is btrfs_header.
type nodeHeader struct {
	_                 [32]byte
	Filesystem        [16]byte
	Address, Flags    uint64
	ChunkTree         [16]byte
	Generation, Owner uint64
	Count             uint32
	Level             uint8
}

const (
	nodeRoom        = nodeSize - 101
	itemHeaderBytes = 25
	largestItem     = nodeRoom - itemHeaderBytes
	mostPointers    = nodeRoom / 33

	flagWritten      = 1
	flagMixedBackref = 1 << 56
)

// btree is a tree whose nodes lie one after another: the leaves, then each
// level above them.
type btree struct {
	id     uint64
	leaves []leaf
	home   *chunk
	start  uint64
}

func pack(id uint64, items []item) *btree {
	t := &btree{id: id}
	t.fill(items)
	return t
}

// leaf is a node of items. Its body is made, or read, when it is written.
type leaf struct {
	first key
	count int
	body  func() ([]byte, error)
}

func newLeaf(items []item) leaf {
	l := leaf{count: len(items), body: func() ([]byte, error) { return encodeLeaf(items), nil }}
	if len(items) > 0 {
		l.first = items[0].key
	}
	return l
}

// divide sorts items, and returns the leaves that they fill and those left over.
func divide(items []item) (full []leaf, rest []item) {
	slices.SortFunc(items, func(a, b item) int {
		return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Offset, b.Offset))
	})
	first, used := 0, 0
	for i, it := range items {
		size := itemHeaderBytes + len(it.data)
		if used += size; used > nodeRoom {
			full, first, used = append(full, newLeaf(items[first:i])), i, size
		}
	}
	return full, items[first:]
}

// fill replaces the tree's items.
func (t *btree) fill(items []item) {
	full, rest := divide(items)
	t.leaves = append(full, newLeaf(rest))
}

// levels returns the level of each node, in their order on the disk.
func (t *btree) levels() (levels []uint8) {
	for level, count := uint8(0), len(t.leaves); ; level, count = level+1, (count+mostPointers-1)/mostPointers {
		if levels = append(levels, slices.Repeat([]uint8{level}, count)...); count == 1 {
			return levels
		}
	}
}

func (t *btree) bytes() uint64 { return uint64(len(t.levels())) * nodeSize }

func (t *btree) root() (address uint64, level uint8) {
	return t.start + t.bytes() - nodeSize, slices.Max(t.levels())
}

func (w *writer) writeTree(t *btree) error {
	type pointer struct {
		Key                 key
		Address, Generation uint64
	}
	address, copies := t.start, make([]*mkfs.Output, t.home.copies)
	for i := range copies {
		copies[i] = w.Output()
	}
	add := func(level uint8, count int, first key, body []byte) pointer {
		header := nodeHeader{
			Filesystem: w.id, Address: address, Flags: flagWritten | flagMixedBackref, ChunkTree: w.chunkTreeID,
			Generation: generation, Owner: t.id, Count: uint32(count), Level: level,
		}
		node := w.buffer[:nodeSize]
		clear(node)
		copy(node, encode(header))
		copy(node[nodeSize-nodeRoom:], body)
		seal(node)
		for i, out := range copies {
			out.Put(int64(address)+int64(i)*t.home.size, node)
		}
		address += nodeSize
		return pointer{first, header.Address, generation}
	}
	var below []pointer
	for _, leaf := range t.leaves {
		body, err := leaf.body()
		if err != nil {
			return err
		}
		below = append(below, add(0, leaf.count, leaf.first, body))
	}
	for level := uint8(1); len(below) > 1; level++ {
		var above []pointer
		for part := range slices.Chunk(below, mostPointers) {
			above = append(above, add(level, len(part), part[0].Key, encode(part)))
		}
		below = above
	}
	for _, out := range copies {
		if err := out.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// encodeLeaf puts keys at the front and their data at the end.
func encodeLeaf(items []item) []byte {
	body, le := make([]byte, nodeRoom), binary.LittleEndian
	headers, end := body[:0], nodeRoom
	for _, it := range items {
		end -= len(it.data)
		copy(body[end:], it.data)
		headers = le.AppendUint32(le.AppendUint32(it.append(headers), uint32(end)), uint32(len(it.data)))
	}
	return body
}
