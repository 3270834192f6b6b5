// Package vhd writes a disk as a dynamic Virtual Hard Disk in Xen's
// flavour: a copy of the footer, a header, the block allocation table, Xen's
// map of full blocks, each block that is not all zeros behind a sector of
// bitmap, and the footer.
package vhd

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/formats/internal/sparse"
)

const (
	sectorSize  = 512
	blockSize   = 2 << 20
	entrySize   = 4
	tableOffset = footerSize + headerSize
	maxSize     = 2040 << 30
)

// Write converts disk into the empty file out, padded to whole blocks of
// 2 MiB as Xen's vhd-util pads it. progress may be nil.
func Write(ctx context.Context, out io.WriterAt, disk *extent.Disk, created time.Time, progress sparse.Progress) error {
	if disk.Size > maxSize {
		return fmt.Errorf("the disk has %d bytes and a VHD holds at most 2040 GiB; use -t vhdx, or a smaller --image-size", disk.Size)
	}
	m := newImage(out, sparse.RoundUp(disk.Size, blockSize)/blockSize, created)
	if err := disk.Each(ctx, blockSize, blockSize, progress, m.add); err != nil {
		return err
	}
	return m.finish()
}

type image struct {
	file          io.WriterAt
	end           int64
	blocks        int64
	created       time.Time
	table, batmap []byte
	// identity seeds the disk's id, so that equal disks give equal files.
	identity []byte
}

func newImage(file io.WriterAt, blocks int64, created time.Time) *image {
	m := &image{
		file:     file,
		blocks:   blocks,
		created:  created,
		table:    bytes.Repeat([]byte{0xff}, int(sparse.RoundUp(blocks*entrySize, sectorSize))),
		batmap:   make([]byte, sparse.RoundUp(blocks, 8*sectorSize)/8),
		identity: fmt.Appendf(nil, "%d %d", blocks, created.Unix()),
	}
	m.end = m.batmapOffset() + int64(len(m.batmap))
	return m
}

func (m *image) batmapOffset() int64 { return int64(tableOffset + len(m.table) + batmapHeaderSize) }

func (m *image) add(offset int64, block []byte) error {
	if sparse.IsZero(block) {
		return nil
	}
	index := offset / blockSize
	m.identity = fmt.Appendf(m.identity, " %x:%x", index, crc32.ChecksumIEEE(block))
	// As in Xen's own files, the data after the bitmap starts on a page.
	start := sparse.RoundUp(m.end+sectorSize, 4<<10) - sectorSize
	m.end = start + sectorSize + blockSize
	binary.BigEndian.PutUint32(m.table[index*entrySize:], uint32(start/sectorSize))
	m.batmap[index/8] |= 0x80 >> (index % 8)
	if _, err := m.file.WriteAt(bytes.Repeat([]byte{0xff}, sectorSize), start); err != nil {
		return err
	}
	_, err := m.file.WriteAt(block, start+sectorSize)
	return err
}

func (m *image) finish() error {
	footer := encodeFooter(m.blocks*blockSize, m.created, uuid.NewHash(sha256.New(), uuid.Nil, m.identity, 8))
	if _, err := m.file.WriteAt(footer, m.end); err != nil {
		return err
	}
	front := slices.Concat(footer, encodeHeader(m.blocks), m.table, encodeBatmapHeader(m.batmapOffset(), m.batmap), m.batmap)
	_, err := m.file.WriteAt(front, 0)
	return err
}
