package lvm

import (
	"io"
	"sort"

	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const (
	thinMagic     = 27022010
	metadataBlock = 4096
	nodeHeader    = 32
	leafNode      = 2
	maxTreeDepth  = 16
	timeBits      = 24 // below the chunk's number, in a mapping
)

// thinVolume looks up each chunk in its pool's metadata: a tree of devices,
// whose values are trees of chunks.
type thinVolume struct {
	data, metadata *io.SectionReader
	chunkBytes     int64
	root           int64
	nodes          raw.Cache
}

func (v *Volume) openThin() *io.SectionReader {
	if v.segments[0].text("external_origin") != "" {
		raw.Fail("it is a thin snapshot of a volume outside its pool, which cannot be read")
	}
	pool := v.Group.mustFind(v.PoolName).Pool
	t := &thinVolume{data: v.Group.mustFind(pool.DataName).openLinear(), metadata: v.Group.mustFind(pool.MetadataName).openLinear()}
	super := raw.Read(t.metadata, 0, metadataBlock)
	t.chunkBytes = super.LE32(336) * sectorSize // data_block_size
	raw.Require(super.LE64(32) == thinMagic && t.chunkBytes > 0, "thin pool: its superblock is wrong")
	var found bool
	t.root, found = t.find(super.LE64(320), v.segments[0].number("device_id")) // data_mapping_root
	raw.Require(found, "thin pool: it does not know the volume")
	return io.NewSectionReader(t, 0, v.Size)
}

func (t *thinVolume) find(block, key int64) (value int64, found bool) {
	for depth := 0; ; depth++ {
		node := t.nodes.Get(block, func() raw.Bytes { return raw.Read(t.metadata, block*metadataBlock, metadataBlock) })
		count, room := node.LE32(16), node.LE32(20)
		raw.Require(depth < maxTreeDepth && node.LE64(8) == block && count <= room && node.LE32(24) == 8, "thin pool: a node of its tree is wrong")
		keys, values := node.From(nodeHeader), node.From(nodeHeader+8*room)
		i := int64(sort.Search(int(count), func(i int) bool { return keys.LE64(8*int64(i)) > key })) - 1
		if i < 0 {
			return 0, false
		}
		if node.LE32(4)&leafNode != 0 {
			return values.LE64(8 * i), keys.LE64(8*i) == key
		}
		block = values.LE64(8 * i)
	}
}

func (t *thinVolume) ReadAt(p []byte, offset int64) (n int, err error) {
	defer raw.Catch(&err)
	for n < len(p) {
		chunk, within := (offset+int64(n))/t.chunkBytes, (offset+int64(n))%t.chunkBytes
		part := p[n:][:min(int64(len(p)-n), t.chunkBytes-within)]
		if mapping, found := t.find(t.root, chunk); found {
			raw.ReadInto(t.data, mapping>>timeBits*t.chunkBytes+within, part)
		} else {
			clear(part)
		}
		n += len(part)
	}
	return n, nil
}
