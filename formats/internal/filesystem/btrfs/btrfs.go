// Package btrfs writes a btrfs filesystem from a tree.
//
// mkfs.btrfs takes metadata only from a directory, and gives different bytes
// each time, so the structures are written here. Content goes first, front to
// back. The trees are then packed into one chunk behind it, all as of the first
// transaction. A chunk's logical address is the place of its first copy.
//
// Structures are named as in the kernel's btrfs_tree.h.
package btrfs

import (
	"context"
	"encoding/binary"
	"hash/crc32"

	"github.com/google/uuid"

	"github.com/ingot/ingot/formats/internal/filesystem/estimate"
	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
)

const (
	mib       = 1 << 20
	blockSize = estimate.BtrfsBlockSize
	nodeSize  = estimate.BtrfsNodeSize

	generation = uint64(1)
	deviceID   = uint64(1)
)

// The ids of trees and of other objects.
const (
	rootTree      = 1
	extentTree    = 2
	chunkTree     = 3
	deviceTree    = 4
	fileTree      = 5
	rootTreeDir   = 6
	checksumTree  = 7
	freeSpaceTree = 10
	relocateTree  = 1<<64 - 9

	deviceObject   = 1
	chunkObject    = 256
	firstInode     = 256
	checksumObject = 1<<64 - 10
)

// The types of item.
const (
	inodeItemKey       = 1
	inodeRefKey        = 12
	inodeExtRefKey     = 13
	xattrKey           = 24
	dirItemKey         = 84
	dirIndexKey        = 96
	fileExtentKey      = 108
	checksumKey        = 128
	rootItemKey        = 132
	extentItemKey      = 168
	metadataItemKey    = 169
	treeBlockRefKey    = 176
	dataRefKey         = 178
	blockGroupKey      = 192
	freeSpaceInfoKey   = 198
	freeSpaceExtentKey = 199
	deviceExtentKey    = 204
	deviceItemKey      = 216
	chunkItemKey       = 228
)

type writer struct {
	*mkfs.Job
	copies int64 // of the metadata
	// The ids of the filesystem, its device, its chunk tree and its one subvolume.
	id, device, chunkTreeID, subvolume uuid.UUID

	system, metadata chunk
	data             []chunk

	files                  *spool
	checksums, dataExtents []item
	buffer                 []byte // for reading content
}

// Write makes the filesystem.
func Write(ctx context.Context, job *mkfs.Job) (err error) {
	w := &writer{Job: job, buffer: make([]byte, readSize)}
	if w.copies, err = estimate.BtrfsCopies(job.Options); err != nil {
		return err
	}
	if w.id, err = uuid.Parse(job.UUID); err != nil {
		return err
	}
	derive := func(purpose string) uuid.UUID { return uuid.NewSHA1(w.id, []byte(purpose+job.HashSeed)) }
	w.device, w.chunkTreeID, w.subvolume = derive("device"), derive("chunk tree"), derive("subvolume")

	w.system = chunk{kind: systemChunk, start: mib, size: estimate.BtrfsSystemChunk, copies: w.copies}
	inodes := job.Inodes()
	if err := w.placeFiles(ctx, inodes); err != nil {
		return err
	}
	if w.files, err = newSpool(job.WorkDir); err != nil {
		return err
	}
	defer w.files.close()
	for _, inode := range inodes {
		if err := w.addInode(ctx, inode); err != nil {
			return job.Content.Explain(inode.Entry, err)
		}
	}
	trees, err := w.arrangeTrees()
	if err != nil {
		return err
	}
	for _, t := range trees.all() {
		if err := w.writeTree(t); err != nil {
			return err
		}
	}
	return w.writeSuperblocks(trees)
}

func encode(values ...any) []byte { return mkfs.Encode(binary.LittleEndian, values...) }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// hash is the kernel's crc32c, which inverts neither its seed nor its result.
func hash(seed uint32, name string) uint64 {
	return uint64(^crc32.Update(^seed, castagnoli, []byte(name)))
}

func hashName(name string) uint64 { return hash(^uint32(1), name) }

// seal stores the checksum with which a node or a superblock starts.
func seal(block []byte) []byte {
	binary.LittleEndian.PutUint32(block, crc32.Checksum(block[32:], castagnoli))
	return block
}
