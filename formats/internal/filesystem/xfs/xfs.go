// Package xfs writes an xfs filesystem, version 5, from a tree.
//
// mkfs.xfs before 6.17 cannot copy hard links, attributes or the sticky bit, and
// no version takes them from a list, so the structures are written here. Space
// is handed out front to back: first all inodes, then the content of files, then
// directories and attributes. The indexes of each allocation group are made
// last, from what is left.
//
// Structures are named as in the kernel's xfs_format.h and xfs_da_format.h.
package xfs

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/bits"

	"github.com/google/uuid"

	"github.com/ingot/ingot/formats/internal/filesystem/estimate"
	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/internal/filesystem/placement"
)

const (
	blockLog  = 12
	blockSize = estimate.XFSBlockSize
	inodeLog  = 9
	inodeSize = estimate.XFSInodeSize

	inodesPerBlock = blockSize / inodeSize
	chunkInodes    = 64
	chunkBlocks    = chunkInodes / inodesPerBlock
	// realtimeInodes follow the root. They exist even with no realtime device.
	realtimeInodes = 2

	none = 0xffffffff // NULLAGBLOCK, NULLAGINO
)

type writer struct {
	*mkfs.Job
	estimate.XFSOptions
	estimate.XFSGeometry
	out *mkfs.Output
	id  uuid.UUID

	sector   int64
	groupLog int // the bits of a block number that count within a group
	groups   []*group
	filling  int     // the group that space is taken from
	chunks   []block // the first block of each 64 inodes
	logStart block
}

// block is a filesystem block number: a group's number above a place in it.
type block int64

// Write makes the filesystem.
func Write(ctx context.Context, job *mkfs.Job) error {
	w, err := newWriter(job)
	if err != nil {
		return err
	}
	inodes := job.Inodes()
	used := len(inodes) + realtimeInodes
	if err := w.allocateInodes(used); err != nil {
		return err
	}
	if err := w.placeFiles(ctx, inodes); err != nil {
		return err
	}
	table := job.Output()
	put := func(slot int, encoded []byte) {
		table.Put(w.offset(w.chunks[slot/chunkInodes])+int64(slot%chunkInodes)*inodeSize, encoded)
	}
	for _, inode := range inodes {
		encoded, err := w.writeInode(inode)
		if err = errors.Join(err, w.out.Err()); err != nil {
			return job.Content.Explain(inode.Entry, err)
		}
		if inode.Index == 0 {
			put(0, append(encoded, w.realtimeInodes()...))
		} else {
			put(inode.Index+realtimeInodes, encoded)
		}
	}
	for slot := used; slot < len(w.chunks)*chunkInodes; slot++ {
		put(slot, w.encodeInode(dinode{}, w.inodeAt(slot), nil, nil))
	}
	w.writeLog()
	for _, g := range w.groups {
		w.writeGroup(g)
	}
	w.writeSuperblocks()
	return errors.Join(table.Flush(), w.out.Flush())
}

func newWriter(job *mkfs.Job) (*writer, error) {
	options, err := estimate.ReadXFSOptions(job.Options)
	if err != nil {
		return nil, err
	}
	w := &writer{Job: job, XFSOptions: options, XFSGeometry: options.Geometry(job.Size), out: job.Output()}
	if w.id, err = uuid.Parse(job.UUID); err != nil {
		return nil, err
	}
	if w.Groups < 2 {
		return nil, placement.ErrFull
	}
	w.sector = max(job.SectorSize, options.SectorSize)
	w.groupLog = bits.Len64(uint64(w.GroupBlocks - 1))
	for number := range w.Groups {
		w.groups = append(w.groups, w.newGroup(number))
	}
	w.logStart = w.groups[w.Groups/2].take(w.LogBlocks)
	return w, nil
}

// inodeAt returns the number of the inode in a slot of the chunks.
func (w *writer) inodeAt(slot int) uint64 {
	return uint64(w.chunks[slot/chunkInodes])*inodesPerBlock + uint64(slot%chunkInodes)
}

func (w *writer) number(inode *mkfs.Inode) uint64 {
	if inode.Index == 0 {
		return w.inodeAt(0)
	}
	return w.inodeAt(inode.Index + realtimeInodes)
}

func (w *writer) offset(b block) int64 {
	return (int64(b)>>w.groupLog*w.GroupBlocks + int64(b)&(1<<w.groupLog-1)) * blockSize
}

// blockAt is the reverse of offset.
func (w *writer) blockAt(offset int64) block {
	number := offset / blockSize
	return block(number/w.GroupBlocks<<w.groupLog | number%w.GroupBlocks)
}

// address is how a block names itself: in units of 512 bytes.
func (w *writer) address(b block) uint64 { return uint64(w.offset(b) >> 9) }

func (w *writer) put(b block, data []byte) { w.out.Put(w.offset(b), data) }

func encode(values ...any) []byte { return mkfs.Encode(binary.BigEndian, values...) }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// seal pads a structure to its size and stores its checksum in it.
func seal(data []byte, size int64, checksumAt int) []byte {
	data = append(data, make([]byte, int(size)-len(data))...)
	binary.LittleEndian.PutUint32(data[checksumAt:], crc32.Checksum(data, castagnoli))
	return data
}

func magic(text string) [4]byte { return [4]byte([]byte(text)) }

func divideUp(n, unit int) int { return (n + unit - 1) / unit }

// shares divides items evenly among as few blocks as hold them, since a tree's
// blocks must be at least half full. No items make one empty share.
func shares[T any](items []T, most int) [][]T {
	parts := make([][]T, max(divideUp(len(items), most), 1))
	for i := range parts {
		parts[i] = items[i*len(items)/len(parts) : (i+1)*len(items)/len(parts)]
	}
	return parts
}
