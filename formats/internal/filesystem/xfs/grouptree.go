package xfs

import "slices"

// groupTreeHeader is xfs_btree_block in its short form.
type groupTreeHeader struct {
	Magic        [4]byte
	Level, Count uint16
	Left, Right  uint32
	Address, _   uint64
	UUID         [16]byte
	Group, _     uint32
}

// treeShape is the size of the records and of the keys in one of a group's trees.
type treeShape struct{ recordBytes, keyBytes int }

var inodeShape, freeShape, referenceShape = treeShape{16, 4}, treeShape{8, 8}, treeShape{12, 4}

const groupTreeRoom, groupTreeChecksumAt = blockSize - 56, 52

func (s treeShape) leafMost() int { return groupTreeRoom / s.recordBytes }
func (s treeShape) nodeMost() int { return groupTreeRoom / (s.keyBytes + 4) }

// blocks counts the blocks of a tree with so many records.
func (s treeShape) blocks(records int) int64 {
	total := 1
	for level := divideUp(records, s.leafMost()); level > 1; level = divideUp(level, s.nodeMost()) {
		total += level
	}
	return int64(total)
}

// writeGroupTree writes one of a group's B+trees. All but its root comes from take.
func (w *writer) writeGroupTree(g *group, shape treeShape, name string, root block, records [][]byte, take func(int64) block) (levels, blocks uint32) {
	var children []uint32
	for most := shape.leafMost(); ; most = shape.nodeMost() {
		parts, first := shares(records, most), root
		if len(parts) > 1 {
			first = take(int64(len(parts)))
		}
		var keys [][]byte
		var written []uint32
		for i, part := range parts {
			at := first + block(i)
			left, right := siblings(g.local(at), i, len(parts), none)
			data := encode(groupTreeHeader{
				Magic: magic(name), Level: uint16(levels), Count: uint16(len(part)), Left: left, Right: right,
				Address: w.address(at), UUID: w.id, Group: uint32(g.number),
			}, slices.Concat(part...))
			if levels > 0 {
				data = append(data, encode(make([]byte, (most-len(part))*shape.keyBytes), children[:len(part)])...)
				children = children[len(part):]
			}
			w.put(at, seal(data, blockSize, groupTreeChecksumAt))
			if len(parts) > 1 {
				keys, written = append(keys, part[0][:shape.keyBytes]), append(written, g.local(at))
			}
		}
		if levels, blocks = levels+1, blocks+uint32(len(parts)); len(parts) == 1 {
			return levels, blocks
		}
		records, children = keys, written
	}
}

// siblings returns the neighbours of the i-th of count consecutive blocks.
func siblings[T uint32 | uint64](at T, i, count int, absent T) (left, right T) {
	left, right = at-1, at+1
	if i == 0 {
		left = absent
	}
	if i == count-1 {
		right = absent
	}
	return left, right
}
