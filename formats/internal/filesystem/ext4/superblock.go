package ext4

import (
	"io"
	"math"
)

// Offsets in ext4_super_block.
const (
	superblockAt, superblockSize = 1024, 1024

	sInodesCount       = 0x00
	sBlocksCountLo     = 0x04
	sFreeBlocksCountLo = 0x0c
	sFreeInodesCount   = 0x10
	sLogBlockSize      = 0x18
	sBlocksPerGroup    = 0x20
	sInodesPerGroup    = 0x28
	sCreatorOS         = 0x48
	sFirstIno          = 0x54
	sInodeSize         = 0x58
	sFeatureCompat     = 0x5c
	sFeatureIncompat   = 0x60
	sFeatureROCompat   = 0x64
	sUUID              = 0x68
	sReservedGDTBlocks = 0xce
	sHashSeed          = 0xec
	sDefHashVersion    = 0xfc
	sDescSize          = 0xfe
	sBlocksCountHi     = 0x150
	sFreeBlocksCountHi = 0x158
	sFlags             = 0x160
	sKbytesWritten     = 0x178
	sChecksum          = 0x3fc
)

const (
	compatHasJournal, compatExtAttr, compatResizeInode, compatDirIndex = 0x4, 0x8, 0x10, 0x20
	compatFastCommit, compatStableInodes, compatOrphanFile             = 0x400, 0x800, 0x1000

	incompatFiletype, incompatExtents, incompat64Bit, incompatFlexBG = 0x2, 0x40, 0x80, 0x200
	incompatCsumSeed, incompatLargeDir, incompatEncrypt              = 0x2000, 0x4000, 0x10000

	roSparseSuper, roLargeFile, roHugeFile, roDirNlink = 0x1, 0x2, 0x8, 0x20
	roExtraIsize, roMetadataCsum, roVerity             = 0x40, 0x400, 0x8000

	flagSignedHash, flagUnsignedHash = 0x1, 0x2
	hashHalfMD4                      = 1
)

// features says what Fill relies on, and what it copes with either way.
var features = []struct {
	at                 int
	required, optional uint32
}{
	{sFeatureCompat, compatExtAttr | compatDirIndex, compatHasJournal | compatResizeInode | compatFastCommit | compatStableInodes | compatOrphanFile},
	{sFeatureIncompat, incompatFiletype | incompatExtents, incompat64Bit | incompatFlexBG | incompatCsumSeed | incompatLargeDir | incompatEncrypt},
	{sFeatureROCompat, roSparseSuper | roLargeFile | roHugeFile | roDirNlink, roExtraIsize | roMetadataCsum | roVerity},
}

// superblock is what Fill needs to know of a filesystem.
type superblock struct {
	blockCount, groupBlocks, reservedGDTBlocks int64
	inodeCount, groupInodes, inodeSize         int64
	// usedInodes are the first ones.
	usedInodes     int64
	descriptorSize int64
	hashSeed       [4]uint32
	checksums      bool
	checksumSeed   uint32
}

func readSuperblock(volume io.ReaderAt) (*superblock, error) {
	raw := make([]byte, superblockSize)
	if _, err := volume.ReadAt(raw, superblockAt); err != nil {
		return nil, err
	}
	u16 := func(at int) int64 { return int64(le.Uint16(raw[at:])) }
	u32 := func(at int) int64 { return int64(le.Uint32(raw[at:])) }
	for _, f := range features {
		if le.Uint32(raw[f.at:])&^f.optional != f.required {
			return nil, ErrUnusual
		}
	}
	sb := &superblock{
		blockCount: u32(sBlocksCountLo), groupBlocks: u32(sBlocksPerGroup), reservedGDTBlocks: u16(sReservedGDTBlocks),
		inodeCount: u32(sInodesCount), groupInodes: u32(sInodesPerGroup), inodeSize: u16(sInodeSize),
		usedInodes: u32(sInodesCount) - u32(sFreeInodesCount), descriptorSize: shortDescriptor,
		// With metadata_csum_seed, mke2fs stores this same value.
		checksums: u32(sFeatureROCompat)&roMetadataCsum != 0, checksumSeed: checksum(math.MaxUint32, raw[sUUID:][:16]),
	}
	if u32(sFeatureIncompat)&incompat64Bit != 0 {
		sb.blockCount, sb.descriptorSize = sb.blockCount|u32(sBlocksCountHi)<<32, u16(sDescSize)
	}
	for i := range sb.hashSeed {
		sb.hashSeed[i] = le.Uint32(raw[sHashSeed+4*i:])
	}
	if 1024<<u32(sLogBlockSize) != blockSize || u32(sCreatorOS) != 0 || u32(sFirstIno) != lostFoundInode ||
		raw[sDefHashVersion] != hashHalfMD4 || sb.hashSeed == [4]uint32{} || sb.descriptorSize > longDescriptor {
		return nil, ErrUnusual
	}
	return sb, nil
}

// hasSuperblock follows sparse_super.
func hasSuperblock(group int64) bool {
	for _, base := range []int64{3, 5, 7} {
		power := int64(1)
		for power < group {
			power *= base
		}
		if power == group {
			return true
		}
	}
	return group == 0
}

// updateSuperblock brings one copy of the superblock up to date.
func (w *writer) updateSuperblock(at, freeBlocks int64) error {
	raw := make([]byte, superblockSize)
	if _, err := w.Volume.ReadAt(raw, at); err != nil {
		return err
	}
	le.PutUint32(raw[sFreeBlocksCountLo:], uint32(freeBlocks))
	le.PutUint32(raw[sFreeBlocksCountHi:], uint32(freeBlocks>>32))
	le.PutUint32(raw[sFreeInodesCount:], uint32(w.inodeCount-w.usedInodes))
	// mke2fs goes by the host's type of char, and counts what it wrote.
	le.PutUint32(raw[sFlags:], le.Uint32(raw[sFlags:])&^flagUnsignedHash|flagSignedHash)
	le.PutUint64(raw[sKbytesWritten:], 0)
	if w.checksums {
		le.PutUint32(raw[sChecksum:], checksum(math.MaxUint32, raw[:sChecksum]))
	}
	w.blocks.Put(at, raw)
	return nil
}
