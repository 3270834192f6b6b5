package xfs

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/ingot/ingot/formats/internal/sparse"
)

// freeListBlocks is what the kernel wants at hand to change the free-space trees.
const freeListBlocks = 4

// group is an allocation group. Its numbers count from its own start.
type group struct {
	number, length int64
	start          block
	next           int64 // all from here on is free
	gap            freeRecord
	chunks         []inodeRecord
	freeBlocks     int64 // known once the group is written

	byPlace, bySize, inodes, freeInodes, references, freeList block
}

// freeRecord is xfs_alloc_rec.
type freeRecord struct{ Start, Count uint32 }

// inodeRecord is xfs_inobt_rec.
type inodeRecord struct {
	First            uint32
	_                uint16
	Count, FreeCount uint8
	FreeMask         uint64
}

// newGroup places the fixed blocks as mkfs.xfs does, because xfs_repair works
// out from them where the root's inode must be.
func (w *writer) newGroup(number int64) *group {
	g := &group{number: number, length: min(w.GroupBlocks, w.Blocks-number*w.GroupBlocks), start: block(number << w.groupLog)}
	g.take(sparse.RoundUp(4*w.sector, blockSize) / blockSize)
	g.byPlace, g.bySize, g.inodes, g.freeInodes = g.take(1), g.take(1), g.take(1), g.take(1)
	if w.Reflink {
		g.references = g.take(1)
	}
	g.freeList = g.take(freeListBlocks)
	return g
}

func (g *group) take(count int64) block {
	g.next += count
	return g.start + block(g.next-count)
}

func (g *group) local(b block) uint32 { return uint32(b - g.start) }

// groupWith returns the first group with room for some blocks, and its room.
func (w *writer) groupWith(least int64) (*group, int64, error) {
	for ; w.filling < len(w.groups); w.filling++ {
		g := w.groups[w.filling]
		if room := g.length - w.Headroom() - g.next; room >= least {
			return g, room, nil
		}
	}
	return nil, 0, errFull
}

// allocate returns neighbouring blocks.
func (w *writer) allocate(count int) (block, error) {
	g, _, err := w.groupWith(int64(count))
	if err != nil {
		return 0, err
	}
	return g.take(int64(count)), nil
}

func (w *writer) allocateInodes(count int) error {
	for ; count > 0; count -= chunkInodes {
		g, _, err := w.groupWith(2 * chunkBlocks)
		if err != nil {
			return err
		}
		if skipped := -g.next & (chunkBlocks - 1); skipped > 0 {
			g.gap = freeRecord{g.local(g.take(skipped)), uint32(skipped)}
		}
		first, used := g.take(chunkBlocks), min(count, chunkInodes)
		w.chunks = append(w.chunks, first)
		g.chunks = append(g.chunks, inodeRecord{
			First: g.local(first) * inodesPerBlock, Count: chunkInodes, FreeCount: uint8(chunkInodes - used), FreeMask: ^uint64(0) << used,
		})
	}
	return nil
}

func (g *group) inodeCounts() (all, free int64) {
	for _, chunk := range g.chunks {
		free += int64(bits.OnesCount64(chunk.FreeMask))
	}
	return int64(len(g.chunks)) * chunkInodes, free
}

// groupHeader starts both xfs_agf and xfs_agi.
type groupHeader struct {
	Magic                   [4]byte
	Version, Number, Length uint32
}

// agf is xfs_agf, up to its spare fields.
type agf struct {
	groupHeader
	Roots, Levels                                    [3]uint32
	ListFirst, ListLast, ListCount                   uint32
	FreeBlocks, Longest, _                           uint32
	UUID                                             [16]byte
	_, ReferenceBlocks, ReferenceRoot, ReferenceTall uint32
}

// agi is xfs_agi.
type agi struct {
	groupHeader
	Count, Root, Levels, FreeCount, Newest, Unused uint32
	Unlinked                                       [64]uint32
	UUID                                           [16]byte
	_                                              [16]byte
	FreeRoot, FreeLevels, Blocks, FreeBlocks       uint32
}

const agfChecksumAt, agiChecksumAt, agflChecksumAt = 216, 312, 32

func (w *writer) writeGroup(g *group) {
	// The inode trees go first, since they may take blocks.
	inodes := w.indexInodes(g)
	free := w.indexFreeSpace(g)
	list := slices.Repeat([]uint32{none}, int(w.sector-36)/4)
	for i := range uint32(freeListBlocks) {
		list[1+i] = g.local(g.freeList) + i
	}
	w.out.Put(w.offset(g.start)+w.sector, slices.Concat(
		seal(encode(free), w.sector, agfChecksumAt),
		seal(encode(inodes), w.sector, agiChecksumAt),
		seal(encode(magic("XAFL"), uint32(g.number), w.id, [12]byte{}, list), w.sector, agflChecksumAt)))
}

func (g *group) header(name string) groupHeader {
	return groupHeader{magic(name), 1, uint32(g.number), uint32(g.length)}
}

func (w *writer) indexInodes(g *group) agi {
	all, free := g.inodeCounts()
	header := agi{
		groupHeader: g.header("XAGI"), Count: uint32(all), FreeCount: uint32(free), Newest: none, Unused: none,
		Unlinked: [64]uint32(slices.Repeat([]uint32{none}, 64)), UUID: w.id, Root: g.local(g.inodes), FreeRoot: g.local(g.freeInodes),
	}
	var records, withFree [][]byte
	for _, chunk := range g.chunks {
		header.Newest = chunk.First
		if records = append(records, encode(chunk)); chunk.FreeCount > 0 {
			withFree = append(withFree, encode(chunk))
		}
	}
	header.Levels, header.Blocks = w.writeGroupTree(g, "IAB3", g.inodes, records)
	header.FreeLevels, header.FreeBlocks = w.writeGroupTree(g, "FIB3", g.freeInodes, withFree)
	if !w.InodeTreeCounts {
		header.Blocks, header.FreeBlocks = 0, 0
	}
	return header
}

func (w *writer) indexFreeSpace(g *group) agf {
	free := []freeRecord{{uint32(g.next), uint32(g.length - g.next)}}
	if g.gap.Count > 0 {
		free = slices.Insert(free, 0, g.gap)
	}
	write := func(name string, root block) {
		var records [][]byte
		for _, record := range free {
			records = append(records, encode(record))
		}
		w.writeGroupTree(g, name, root, records)
	}
	write("AB3B", g.byPlace)
	slices.SortStableFunc(free, func(a, b freeRecord) int { return cmp.Compare(a.Count, b.Count) })
	write("AB3C", g.bySize)

	g.freeBlocks = g.length - g.next + int64(g.gap.Count)
	header := agf{
		groupHeader: g.header("XAGF"), Roots: [3]uint32{g.local(g.byPlace), g.local(g.bySize)}, Levels: [3]uint32{1, 1},
		ListFirst: 1, ListLast: freeListBlocks, ListCount: freeListBlocks,
		FreeBlocks: uint32(g.freeBlocks), Longest: free[len(free)-1].Count, UUID: w.id,
	}
	if w.Reflink {
		header.ReferenceRoot = g.local(g.references)
		header.ReferenceTall, header.ReferenceBlocks = w.writeGroupTree(g, "R3FC", g.references, nil)
	}
	return header
}

// groupTreeHeader is xfs_btree_block in its short form.
type groupTreeHeader struct {
	Magic        [4]byte
	Level, Count uint16
	Left, Right  uint32
	Address, _   uint64
	UUID         [16]byte
	Group, _     uint32
}

// writeGroupTree writes one of a group's B+trees. Only the tree of inodes can
// outgrow its root, so blocks are measured by its 16-byte records and 4-byte keys.
func (w *writer) writeGroupTree(g *group, name string, root block, records [][]byte) (levels, blocks uint32) {
	const room, checksumAt = blockSize - 56, 52
	const leafMost, nodeMost = room / 16, room / 8
	var children []uint32
	for most := leafMost; ; most = nodeMost {
		parts, first := shares(records, most), root
		if len(parts) > 1 {
			first = g.take(int64(len(parts)))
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
				data = append(data, encode(make([]uint32, most-len(part)), children[:len(part)])...)
				children = children[len(part):]
			}
			w.put(at, seal(data, blockSize, checksumAt))
			if len(parts) > 1 {
				keys, written = append(keys, part[0][:4]), append(written, g.local(at))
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
