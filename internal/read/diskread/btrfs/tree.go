package btrfs

import (
	"cmp"
	"slices"
	"sort"

	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const (
	headerSize  = 101
	keySize     = 17
	itemSize    = keySize + 8
	pointerSize = keySize + 16
	maxLevel    = 7
	// stripedProfiles are RAID 0, 10, 5 and 6. The others hold whole copies.
	stripedProfiles = 0x8 | 0x40 | 0x80 | 0x100
)

// key is the part of an item's key that searches use.
type key struct {
	object uint64
	kind   int64
}

func parseKey(b raw.Bytes) key { return key{uint64(b.LE64(0)), b.U8(8)} }

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.object, other.object), cmp.Compare(k.kind, other.kind))
}

// eachItem visits, in order, a tree's items that have an object id and type.
func (r *reader) eachItem(tree, object, kind int64, visit func(offset int64, item raw.Bytes)) {
	r.search(tree, maxLevel, key{uint64(object), kind}, raw.Visited{}, visit)
}

func (r *reader) search(address, highestLevel int64, want key, visited raw.Visited, visit func(int64, raw.Bytes)) {
	visited.Enter(address)
	node := r.nodes.Get(address, func() raw.Bytes { return raw.Read(r.disk, r.physical(address, r.nodeSize), r.nodeSize) })
	level, count, body := node.U8(0x64), node.LE32(0x60), node.From(headerSize)
	raw.Require(node.LE64(0x30) == address && level <= highestLevel, "tree node")
	size := int64(itemSize)
	if level > 0 {
		size = pointerSize
	}
	order := func(i int64) int { return parseKey(body.From(i * size)).compare(want) }
	first := int64(sort.Search(int(count), func(i int) bool { return order(int64(i)) >= 0 }))
	if level > 0 { // the child before may end with wanted items
		first = max(first-1, 0)
	}
	for i := first; i < count && order(i) <= 0; i++ {
		if slot := body.Slice(i*size, size); level > 0 {
			r.search(slot.LE64(keySize), level-1, want, visited, visit)
		} else {
			visit(slot.LE64(9), body.Slice(slot.LE32(keySize), slot.LE32(keySize+4)))
		}
	}
}

// chunk maps a range of logical addresses to the device.
type chunk struct{ logical, length, physical int64 }

func parseChunk(logical int64, item raw.Bytes) chunk {
	if item.LE64(24)&stripedProfiles != 0 && item.LE16(44) > 1 {
		raw.Fail("striped btrfs profiles are not supported")
	}
	return chunk{logical: logical, length: item.LE64(0), physical: item.LE64(56)}
}

// readChunks starts from the superblock's chunks, which map the chunk tree.
func (r *reader) readChunks(sb raw.Bytes) {
	for b := sb.Slice(0x32b, sb.LE32(0xa0)); len(b) > 0; {
		item := b.From(keySize)
		r.chunks = append(r.chunks, parseChunk(b.LE64(9), item))
		b = item.From(48 + 32*item.LE16(44))
	}
	slices.SortFunc(r.chunks, func(a, b chunk) int { return cmp.Compare(a.logical, b.logical) })
	var all []chunk
	r.eachItem(sb.LE64(0x58), firstFree, chunkItem, func(logical int64, item raw.Bytes) {
		all = append(all, parseChunk(logical, item))
	})
	r.chunks = all
}

func (r *reader) physical(logical, length int64) int64 {
	i := sort.Search(len(r.chunks), func(i int) bool { return r.chunks[i].logical > logical }) - 1
	raw.Require(i >= 0 && logical-r.chunks[i].logical <= r.chunks[i].length-length, "address: no chunk holds it")
	return r.chunks[i].physical + logical - r.chunks[i].logical
}
