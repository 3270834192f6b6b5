package lvm

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
)

// The format of a pool's metadata is the kernel's: dm-thin-metadata.c and
// persistent-data. Each kind of block mixes its own number into its checksum.
const (
	metadataBlock = 4096

	superblockKind, nodeKind, bitmapKind, indexKind = 160774, 121107, 240779, 160478

	innerNode, leafNode = 1, 2
	// bitmapCounts is how many two-bit counts follow a bitmap's header.
	bitmapCounts = (metadataBlock - 16) * 4
	timeBits     = 24 // below the chunk's number, in a mapping
)

// thinSuperblock is thin_disk_superblock.
type thinSuperblock struct {
	_                             [32]byte
	Magic                         uint64
	Version, _                    uint32
	Transaction, _                uint64
	DataSpace, MetadataSpace      spaceMap
	Mappings, Details             uint64
	ChunkSectors, MetadataSectors uint32
	MetadataBlocks                int64
}

// spaceMap is disk_sm_root.
type spaceMap struct {
	Blocks, Used         int64
	Bitmaps, LargeCounts uint64
	_                    [96]byte
}

// nodeHeader is node_header.
type nodeHeader struct {
	_, Flags                  uint32
	Block                     uint64
	Count, Most, ValueSize, _ uint32
}

// bitmapEntry is disk_index_entry.
type bitmapEntry struct {
	Block           uint64
	Free, FirstFree uint32
}

// deviceDetails is disk_device_details.
type deviceDetails struct{ Chunks, Transaction, _ uint64 }

// metadata is the blocks in use, which are the first ones.
type metadata struct{ blocks [][]byte }

func (m *metadata) next() uint64 { return uint64(len(m.blocks)) }

func (m *metadata) add(kind uint32, values ...any) uint64 {
	m.blocks = append(m.blocks, sealBlock(kind, values...))
	return m.next() - 1
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func sealBlock(kind uint32, values ...any) []byte {
	block := padded(metadataBlock, values...)
	binary.LittleEndian.PutUint32(block, ^crc32.Checksum(block[4:], castagnoli)^kind)
	return block
}

func (p *pool) writeMetadata() error {
	m := &metadata{blocks: make([][]byte, 1)}
	var devices, roots []uint64
	var details []deviceDetails
	for i, volume := range p.volumes {
		var own, pooled []uint64
		for _, chunk := range slices.Sorted(maps.Keys(volume.chunks)) {
			own, pooled = append(own, uint64(chunk)), append(pooled, uint64(volume.chunks[chunk])<<timeBits)
		}
		devices, roots = append(devices, uint64(firstDevice+i)), append(roots, addTree(m, leafNode, own, pooled))
		details = append(details, deviceDetails{Chunks: uint64(len(own)), Transaction: uint64(i)})
	}
	sb := thinSuperblock{
		Magic: 27022010, Version: 2, Transaction: uint64(p.transactions()),
		Mappings: addTree(m, leafNode, devices, roots), Details: addTree(m, leafNode, devices, details),
		ChunkSectors: uint32(p.chunkBytes / sector), MetadataSectors: metadataBlock / sector, MetadataBlocks: p.metadata.size() / metadataBlock,
		DataSpace: m.addDataSpace(p.chunks, p.used),
	}
	// The kernel copies each block that it changes.
	if sb.MetadataSpace = m.addMetadataSpace(sb.MetadataBlocks); sb.MetadataSpace.Used > sb.MetadataBlocks/2 {
		return fmt.Errorf("the thin pool %s needs %dMiB for metadata and has %dMiB; raise --poolmetadatasize in its options",
			p.name, 2*sb.MetadataSpace.Used*metadataBlock>>20+1, p.metadata.size()>>20)
	}
	m.blocks[0] = sealBlock(superblockKind, sb)
	return p.metadata.write(slices.Concat(m.blocks...))
}

// addTree writes a B+tree of sorted keys, and returns its root. Nodes share the
// keys evenly, since each must be a third full.
func addTree[T any](m *metadata, flags uint32, keys []uint64, values []T) uint64 {
	valueSize := binary.Size(*new(T))
	most := (metadataBlock - binary.Size(nodeHeader{})) / (8 + valueSize) / 3 * 3
	nodes := max((len(keys)+most-1)/most, 1)
	var firstKeys, blocks []uint64
	for i := range nodes {
		from, to := i*len(keys)/nodes, (i+1)*len(keys)/nodes
		header := nodeHeader{Flags: flags, Block: m.next(), Count: uint32(to - from), Most: uint32(most), ValueSize: uint32(valueSize)}
		block := m.add(nodeKind, header, padded(8*most, keys[from:to]), values[from:to])
		if nodes == 1 {
			return block
		}
		firstKeys, blocks = append(firstKeys, keys[from]), append(blocks, block)
	}
	return addTree(m, innerNode, firstKeys, blocks)
}

// addBitmaps records that the first of some blocks have one user each.
func (m *metadata) addBitmaps(blocks, used int64) (entries []bitmapEntry) {
	for first := int64(0); first < blocks; first += bitmapCounts {
		counts, taken := make([]byte, bitmapCounts/4), min(max(used-first, 0), bitmapCounts)
		for i := range taken {
			counts[i/4] |= 2 << (i % 4 * 2) // the high bit comes first
		}
		entries = append(entries, bitmapEntry{Block: m.add(bitmapKind, uint64(0), m.next(), counts), Free: uint32(bitmapCounts - taken)})
	}
	return entries
}

func (m *metadata) addDataSpace(chunks, used int64) spaceMap {
	entries := m.addBitmaps(chunks, used)
	numbers := make([]uint64, len(entries))
	for i := range numbers {
		numbers[i] = uint64(i)
	}
	return spaceMap{Blocks: chunks, Used: used, Bitmaps: addTree(m, leafNode, numbers, entries), LargeCounts: addTree[uint32](m, leafNode, nil, nil)}
}

// addMetadataSpace comes last, and counts its own blocks too.
func (m *metadata) addMetadataSpace(blocks int64) spaceMap {
	space := spaceMap{Blocks: blocks, LargeCounts: addTree[uint32](m, leafNode, nil, nil)}
	space.Used = int64(m.next()) + (blocks+bitmapCounts-1)/bitmapCounts + 1
	entries := m.addBitmaps(blocks, space.Used)
	space.Bitmaps = m.add(indexKind, uint64(0), m.next(), entries)
	return space
}
