package xfs

import (
	"cmp"
	"context"
	"slices"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/internal/filesystem/placement"
	"github.com/ingot/ingot/formats/internal/sparse"
)

// freeListBlocks is what the kernel wants at hand to change the free-space trees.
const freeListBlocks = 4

// group is an allocation group. Its numbers count from its own start.
type group struct {
	number, length int64
	start          block
	next           int64        // all from here on is free
	gaps           []freeRecord // the free space before next
	chunks         []inodeRecord
	freeBlocks     int64 // with those that the free-space trees took; known once the group is written

	byPlace, bySize, inodes, freeInodes, references, freeList block
}

// freeRecord is xfs_alloc_rec.
type freeRecord struct{ Start, Count uint32 }

func (r freeRecord) end() uint32 { return r.Start + r.Count }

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

// skipTo leaves the blocks before one free.
func (g *group) skipTo(b block) {
	skipped := freeRecord{uint32(g.next), g.local(b) - uint32(g.next)}
	if last := len(g.gaps) - 1; last >= 0 && g.gaps[last].end() == skipped.Start {
		g.gaps[last].Count += skipped.Count
	} else if skipped.Count > 0 {
		g.gaps = append(g.gaps, skipped)
	}
	g.take(int64(skipped.Count))
}

func (g *group) local(b block) uint32 { return uint32(b - g.start) }

// room is how many more blocks files may take of a group.
func (w *writer) room(g *group) int64 { return g.length - w.Headroom() - g.next }

// groupWith returns the first group with room for some blocks.
func (w *writer) groupWith(least int64) (*group, error) {
	for ; w.filling < len(w.groups); w.filling++ {
		if g := w.groups[w.filling]; w.room(g) >= least {
			return g, nil
		}
	}
	return nil, placement.ErrFull
}

// placeFiles finds room for all content, and takes it from the groups.
func (w *writer) placeFiles(ctx context.Context, inodes []*mkfs.Inode) error {
	var free []sparse.Range
	for _, g := range w.groups[w.filling:] {
		free = append(free, sparse.Range{Offset: w.offset(g.start + block(g.next)), Length: w.room(g) * blockSize})
	}
	space := placement.NewSpace(free, w.Packed)
	if err := w.PlaceFiles(ctx, inodes, space, 0); err != nil {
		return err
	}
	moveTo := func(offset int64) *group {
		at := w.blockAt(offset)
		w.filling = int(at >> w.groupLog)
		w.groups[w.filling].skipTo(at)
		return w.groups[w.filling]
	}
	for _, inode := range inodes {
		for _, run := range inode.Runs {
			moveTo(run.Offset).take(run.Length / blockSize)
		}
	}
	if rest := space.Rest(); len(rest) > 0 {
		moveTo(rest[0].Offset)
	}
	return nil
}

// allocate returns neighbouring blocks.
func (w *writer) allocate(count int) (block, error) {
	g, err := w.groupWith(int64(count))
	if err != nil {
		return 0, err
	}
	return g.take(int64(count)), nil
}

func (w *writer) allocateInodes(count int) error {
	for ; count > 0; count -= chunkInodes {
		g, err := w.groupWith(2 * chunkBlocks)
		if err != nil {
			return err
		}
		g.skipTo(g.start + block(sparse.RoundUp(g.next, chunkBlocks)))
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
		free += int64(chunk.FreeCount)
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
	FreeBlocks, Longest, TreeBlocks                  uint32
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
	header.Levels, header.Blocks = w.writeGroupTree(g, inodeShape, "IAB3", g.inodes, records, g.take)
	header.FreeLevels, header.FreeBlocks = w.writeGroupTree(g, inodeShape, "FIB3", g.freeInodes, withFree, g.take)
	if !w.InodeTreeCounts {
		header.Blocks, header.FreeBlocks = 0, 0
	}
	return header
}

func (w *writer) indexFreeSpace(g *group) agf {
	if last := len(g.gaps) - 1; last >= 0 && int64(g.gaps[last].end()) == g.next {
		g.next, g.gaps = int64(g.gaps[last].Start), g.gaps[:last]
	}
	// The two trees take their blocks before they say what is free.
	treeBlocks := 2 * (freeShape.blocks(len(g.gaps)+1) - 1)
	spare := group{start: g.take(treeBlocks)}
	free := append(g.gaps, freeRecord{uint32(g.next), uint32(g.length - g.next)})
	write := func(name string, root block) (levels uint32) {
		var records [][]byte
		for _, record := range free {
			records = append(records, encode(record.Start, record.Count))
		}
		levels, _ = w.writeGroupTree(g, freeShape, name, root, records, spare.take)
		return levels
	}
	header := agf{
		groupHeader: g.header("XAGF"), Roots: [3]uint32{g.local(g.byPlace), g.local(g.bySize)},
		ListFirst: 1, ListLast: freeListBlocks, ListCount: freeListBlocks, TreeBlocks: uint32(treeBlocks), UUID: w.id,
	}
	header.Levels[0] = write("AB3B", g.byPlace)
	slices.SortStableFunc(free, func(a, b freeRecord) int { return cmp.Compare(a.Count, b.Count) })
	header.Levels[1], header.Longest = write("AB3C", g.bySize), free[len(free)-1].Count
	for _, record := range free {
		header.FreeBlocks += record.Count
	}
	g.freeBlocks = int64(header.FreeBlocks) + treeBlocks
	if w.Reflink {
		header.ReferenceRoot = g.local(g.references)
		header.ReferenceTall, header.ReferenceBlocks = w.writeGroupTree(g, referenceShape, "R3FC", g.references, nil, g.take)
	}
	return header
}
