package xfs

import (
	"math/bits"
)

// superblock is xfs_dsb. Blank fields are for realtime devices, quotas and stripes.
type superblock struct {
	Magic                                   [4]byte
	BlockSize                               uint32
	Blocks, _, _                            uint64
	UUID                                    [16]byte
	LogStart, Root, Bitmap, Summary         uint64
	RealtimeExtent, GroupBlocks, Groups, _  uint32
	LogBlocks                               uint32
	Version, SectorSize                     uint16
	InodeSize, InodesPerBlock               uint16
	Label                                   [12]byte
	BlockLog, SectorLog, InodeLog           uint8
	InodesPerBlockLog, GroupLog, _, _       uint8
	InodePercent                            uint8
	Inodes, FreeInodes, FreeBlocks, _, _, _ uint64
	_, InodeAlignment, _, _                 uint32
	_, LogSectorLog                         uint8
	LogSectorSize                           uint16
	LogStripe, Features, FeaturesAgain, _   uint32
	ReadOnlyFeatures, IncompatibleFeatures  uint32
	_, _, SparseAlignment                   uint32
}

const (
	superblockChecksumAt = 224

	version       = 0xb4b5 // 5, with attributes and all that 5 implies
	versionSector = 0x0800 // XFS_SB_VERSION_SECTORBIT
	features      = 0x018a // lazy counters, attr2, 32-bit project ids, checksums

	featureFreeInodeTree, featureReflink, featureInodeTreeCounts = 1, 4, 8
	featureFileTypes, featureSparseInodes, featureBigTime        = 1, 2, 8
)

func (w *writer) writeSuperblocks() {
	sb := superblock{
		Magic: magic("XFSB"), UUID: w.id, Version: version, Features: features, FeaturesAgain: features,
		ReadOnlyFeatures: featureFreeInodeTree, IncompatibleFeatures: featureFileTypes | featureSparseInodes,

		BlockSize: blockSize, BlockLog: blockLog, Blocks: uint64(w.Blocks), RealtimeExtent: 1,
		SectorSize: uint16(w.sector), SectorLog: uint8(bits.TrailingZeros64(uint64(w.sector))),
		Groups: uint32(w.Groups), GroupBlocks: uint32(w.GroupBlocks), GroupLog: uint8(w.groupLog),
		LogStart: uint64(w.logStart), LogBlocks: uint32(w.LogBlocks), LogStripe: 1,

		Root: w.inodeAt(0), Bitmap: w.inodeAt(1), Summary: w.inodeAt(2),
		InodeSize: inodeSize, InodeLog: inodeLog, InodesPerBlock: inodesPerBlock, InodesPerBlockLog: blockLog - inodeLog,
		InodeAlignment: chunkBlocks, SparseAlignment: chunkBlocks / 2,
	}
	copy(sb.Label[:], w.Label)
	if w.sector > 512 {
		sb.Version |= versionSector
		sb.LogSectorLog, sb.LogSectorSize, sb.LogStripe = sb.SectorLog, sb.SectorSize, blockSize
	}
	if w.Reflink {
		sb.ReadOnlyFeatures |= featureReflink
	}
	if w.InodeTreeCounts {
		sb.ReadOnlyFeatures |= featureInodeTreeCounts
	}
	if w.BigTime {
		sb.IncompatibleFeatures |= featureBigTime
	}
	if w.InodePercent != 0 {
		// The limit must leave the node as many inodes again as the image has.
		taken := int64(len(w.chunks)) * chunkBlocks * 100 / w.Blocks
		sb.InodePercent = uint8(min(max(w.InodePercent, 2*taken), 100))
	}
	for _, g := range w.groups {
		all, free := g.inodeCounts()
		sb.Inodes, sb.FreeInodes = sb.Inodes+uint64(all), sb.FreeInodes+uint64(free)
		sb.FreeBlocks += uint64(g.freeBlocks + freeListBlocks)
	}
	sealed := seal(encode(sb), w.sector, superblockChecksumAt)
	for _, g := range w.groups {
		w.put(g.start, sealed)
	}
}

// logHeader is xlog_rec_header.
type logHeader struct {
	Magic, Cycle, Version, Length uint32
	Sequence, Tail                uint64
	_, Previous, Operations       uint32
	Displaced                     [64]uint32
	Format                        uint32
	UUID                          [16]byte
	BufferSize                    uint32
}

// writeLog writes the one record that says the filesystem was unmounted.
func (w *writer) writeLog() {
	const (
		unit                   = 512
		cycle                  = uint32(1)
		transaction            = 0xb0c0d0d0
		logClient, unmountFlag = uint8(0xaa), uint8(0x20)
	)
	record := make([]byte, max(w.sector, 2*unit))
	copy(record, encode(logHeader{
		Magic: 0xfeedbabe, Cycle: cycle, Version: 2, Length: uint32(len(record) - unit), Sequence: 1 << 32, Tail: 1 << 32,
		Previous: none, Operations: 1, Displaced: [64]uint32{transaction}, Format: 1, UUID: w.id, BufferSize: 32 << 10,
	}))
	// Each unit starts with the cycle, and the header keeps what that displaces.
	copy(record[unit+4:], encode(uint32(8), logClient, unmountFlag, uint16(0), []byte("nU")))
	for at := unit; at < len(record); at += unit {
		copy(record[at:], encode(cycle))
	}
	w.put(w.logStart, record)
}
