package btrfs

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/internal/filesystem/estimate"
	"github.com/ingot/ingot/formats/internal/filesystem/placement"
)

// forest is all the trees.
type forest struct {
	files, checksums, relocation               *btree
	chunks, devices, freeSpace, extents, roots *btree
}

func (f *forest) all() []*btree {
	return []*btree{f.chunks, f.roots, f.files, f.checksums, f.relocation, f.devices, f.freeSpace, f.extents}
}

// arrangeTrees packs the trees and places them. Five of them describe where
// trees lie, their own nodes included, so they are made again until their sizes
// stay the same.
func (w *writer) arrangeTrees() (*forest, error) {
	files, err := w.files.finish()
	if err != nil {
		return nil, err
	}
	f := &forest{
		files: &btree{id: fileTree, leaves: files}, checksums: pack(checksumTree, w.checksums), relocation: pack(relocateTree, w.emptyDirectory(firstInode)),
		chunks: pack(chunkTree, nil), devices: pack(deviceTree, nil), freeSpace: pack(freeSpaceTree, nil),
		extents: pack(extentTree, nil), roots: pack(rootTree, nil),
	}
	sizes := func() (sizes []uint64) {
		for _, t := range f.all() {
			sizes = append(sizes, t.bytes())
		}
		return sizes
	}
	for {
		before := sizes()
		if err := w.placeTrees(f); err != nil {
			return nil, err
		}
		f.chunks.fill(w.chunkItems())
		f.devices.fill(w.deviceExtents())
		f.freeSpace.fill(w.freeSpace())
		f.extents.fill(slices.Concat(w.dataExtents, w.blockGroups(), f.nodeExtents()))
		f.roots.fill(w.rootItems(f))
		if slices.Equal(before, sizes()) {
			return f, nil
		}
	}
}

func (w *writer) placeTrees(f *forest) (err error) {
	w.system.used = int64(f.chunks.bytes())
	f.chunks.home, f.chunks.start = &w.system, uint64(w.system.start)

	others := f.all()[1:]
	w.metadata = chunk{kind: metadataChunk, copies: w.copies}
	for _, t := range others {
		w.metadata.used += int64(t.bytes())
	}
	w.metadata.size = estimate.BtrfsMetadataChunk(w.metadata.used)
	w.metadata.start, _, err = w.freeRange(w.copies * w.metadata.size)
	if !w.Packed && w.metadata.end()+estimate.BtrfsUnallocated > w.Size {
		return placement.ErrFull
	}
	next := uint64(w.metadata.start)
	for _, t := range others {
		t.home, t.start, next = &w.metadata, next, next+t.bytes()
	}
	return err
}

// extentItem is btrfs_extent_item with the type of its one reference.
type extentItem struct {
	References, Generation, Flags uint64
	ReferenceType                 uint8
}

const extentOfData, extentOfTree = 1, 2

func (f *forest) nodeExtents() (items []item) {
	for _, t := range f.all() {
		data := encode(extentItem{1, generation, extentOfTree, treeBlockRefKey}, t.id)
		for i, level := range t.levels() {
			items = append(items, item{key{t.start + uint64(i)*nodeSize, metadataItemKey, uint64(level)}, data})
		}
	}
	return items
}

// rootItem is btrfs_root_item.
type rootItem struct {
	Inode                                     inodeItem
	Generation, TopDirectory, Address, _      uint64
	Used, _, _                                uint64
	References                                uint32
	_                                         [18]byte
	Level                                     uint8
	GenerationAgain                           uint64
	UUID, _, _                                [16]byte
	_                                         [4]uint64
	Changed, Created, SendTime, ReceptionTime timespec
	_                                         [8]uint64
}

func (w *writer) rootItems(f *forest) []item {
	const (
		defaultName      = "default"
		flagsInitialised = 1 << 31 // BTRFS_INODE_ROOT_ITEM_INIT
	)
	items := append(w.emptyDirectory(rootTreeDir),
		item{key{rootTreeDir, dirItemKey, hashName(defaultName)}, dirItem(key{fileTree, rootItemKey, 1<<64 - 1}, entryDirectory, defaultName, nil)},
		item{key{fileTree, inodeRefKey, rootTreeDir}, inodeRef(0, defaultName)})
	for _, t := range f.all()[2:] {
		root := rootItem{Generation: generation, GenerationAgain: generation, Used: t.bytes(), References: 1}
		root.Inode = inodeItem{Generation: generation, Size: 3, Bytes: nodeSize, Links: 1, Mode: unix.S_IFDIR | 0o755, Flags: flagsInitialised}
		root.Address, root.Level = t.root()
		if t == f.files || t == f.relocation {
			root.TopDirectory = firstInode
		}
		if t == f.files {
			root.UUID, root.Changed, root.Created = w.subvolume, w.now(), w.now()
		}
		items = append(items, item{key{t.id, rootItemKey, 0}, encode(root)})
	}
	return items
}

func (w *writer) emptyDirectory(number uint64) []item {
	inode := w.newInode()
	inode.Mode = unix.S_IFDIR | 0o755
	return []item{{key{number, inodeItemKey, 0}, encode(inode)}, {key{number, inodeRefKey, number}, inodeRef(0, "..")}}
}

// superblock is btrfs_super_block, up to the array of system chunks.
type superblock struct {
	_                                          [32]byte
	Filesystem                                 [16]byte
	Address, Flags                             uint64
	Magic                                      [8]byte
	Generation, Root, ChunkRoot, _, _          uint64
	Size, Used, RootDirectory, Devices         uint64
	SectorSize, NodeSize, LeafSize, StripeSize uint32
	SystemChunkBytes                           uint32
	ChunkGeneration, _                         uint64
	ReadOnlyFeatures, IncompatibleFeatures     uint64
	_                                          uint16 // the checksum is crc32c
	RootLevel, ChunkRootLevel, _               uint8
	Device                                     deviceItem
	Label                                      [256]byte
	_                                          [256]byte
}

const (
	// The free-space tree, and that it is valid.
	readOnlyFeatures = 0x003
	// Mixed back references, big nodes, extended references and skinny metadata.
	// Not no-holes, with which GRUB before 2.12 misreads sparse files.
	incompatibleFeatures = 0x161
)

func (w *writer) writeSuperblocks(f *forest) error {
	system := w.chunkItem(w.system)
	systemChunks := encode(system.key, system.data)
	sb := superblock{
		Filesystem: w.id, Flags: flagWritten, Magic: [8]byte([]byte("_BHRfS_M")), Generation: generation, ChunkGeneration: generation,
		RootDirectory: rootTreeDir, Devices: 1, Device: w.deviceItem(), SystemChunkBytes: uint32(len(systemChunks)),
		SectorSize: blockSize, NodeSize: nodeSize, LeafSize: nodeSize, StripeSize: blockSize,
		ReadOnlyFeatures: readOnlyFeatures, IncompatibleFeatures: incompatibleFeatures,
	}
	copy(sb.Label[:], w.Label)
	sb.Size = sb.Device.Size
	sb.Root, sb.RootLevel = f.roots.root()
	sb.ChunkRoot, sb.ChunkRootLevel = f.chunks.root()
	for _, c := range w.chunks() {
		sb.Used += uint64(c.used)
	}
	out := w.Output()
	for _, at := range superblocks {
		if sb.Address = uint64(at); sb.Address+blockSize < sb.Size {
			block := make([]byte, blockSize)
			copy(block, encode(sb, systemChunks))
			out.Put(at, seal(block))
		}
	}
	return out.Flush()
}
