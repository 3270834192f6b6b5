package ext4

import (
	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const (
	extentMagic      = 0xf30a
	maxExtentDepth   = 5
	maxWrittenLength = 32768 // EXT_INIT_MAX_LEN: longer extents are unwritten, and read as zeros
	directBlocks     = 12
)

// mapper collects the blocks of one file.
type mapper struct {
	*reader
	list    diskread.Extents
	visited raw.Visited
}

func (r *reader) extents(inode raw.Bytes) diskread.Extents {
	m := mapper{reader: r, visited: raw.Visited{}}
	iBlock := inode.Slice(0x28, 60)
	if inode.LE32(0x20)&flagExtents != 0 {
		m.addExtentNode(iBlock, maxExtentDepth)
		return m.list
	}
	logical, span := int64(0), int64(1)
	for i := range int64(directBlocks + 3) {
		if i >= directBlocks {
			span *= r.blockSize / 4
		}
		m.addIndirect(iBlock.LE32(4*i), logical, span)
		logical += span
	}
	return m.list
}

func (m *mapper) add(logical, physical, count int64) {
	m.list.Add(diskread.Extent{Offset: logical * m.blockSize, Length: count * m.blockSize, Source: m.disk, At: physical * m.blockSize})
}

func (m *mapper) addExtentNode(node raw.Bytes, maxDepth int64) {
	depth := node.LE16(6)
	raw.Require(node.LE16(0) == extentMagic && depth <= maxDepth, "extent tree")
	for i := range node.LE16(2) {
		e := node.Slice(12+12*i, 12)
		if depth > 0 {
			child := e.LE32(4) | e.LE16(8)<<32
			m.visited.Enter(child)
			m.addExtentNode(m.block(child), depth-1)
		} else if e.LE16(4) <= maxWrittenLength {
			m.add(e.LE32(0), e.LE16(6)<<32|e.LE32(8), e.LE16(4))
		}
	}
}

// addIndirect follows a pointer of the older block map, which covers span blocks.
func (m *mapper) addIndirect(block, logical, span int64) {
	if block == 0 {
		return
	}
	if span == 1 {
		m.add(logical, block, 1)
		return
	}
	m.visited.Enter(block)
	pointers, count := m.block(block), m.blockSize/4
	for i := range count {
		m.addIndirect(pointers.LE32(4*i), logical+i*(span/count), span/count)
	}
}
