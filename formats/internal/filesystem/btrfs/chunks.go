package btrfs

import (
	"context"
	"slices"

	"github.com/ingot/ingot/formats/internal/filesystem/estimate"
	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/internal/filesystem/placement"
	"github.com/ingot/ingot/formats/internal/sparse"
)

// The flags of a chunk.
const (
	dataChunk, systemChunk, metadataChunk = 1, 2, 4
	duplicated                            = 0x20
)

const largestDataChunk = 1 << 30

// superblocks lists where the copies of the superblock lie. Chunks keep off the
// MiB that holds one.
var superblocks = []int64{64 << 10, 64 * mib, 256 << 30}

// chunk is a range of the device with one kind of content, filled from its
// start. Its copies lie one after another.
type chunk struct {
	kind                      uint64
	start, size, used, copies int64
	gaps                      []sparse.Range // the free space between what is used
}

// next returns the address from which on all of the chunk is free.
func (c *chunk) next() int64 { return c.start + c.used + sparse.Map{Ranges: c.gaps}.Total() }

func (c *chunk) end() int64 { return c.start + c.copies*c.size }

func (c *chunk) flags() uint64 {
	if c.copies > 1 {
		return c.kind | duplicated
	}
	return c.kind
}

func (w *writer) chunks() []chunk {
	return slices.Concat([]chunk{w.system}, w.data, []chunk{w.metadata})
}

// freeRange returns the first range behind the data that has at least some bytes.
func (w *writer) freeRange(least int64) (start, size int64, err error) {
	start, end := w.system.end(), w.Size/mib*mib
	if len(w.data) > 0 {
		start = w.data[len(w.data)-1].end()
	}
	for _, at := range superblocks {
		if at >= start+least {
			end = min(end, at)
			break
		}
		if at >= start {
			start = at + mib
		}
	}
	if end-start < least {
		return 0, 0, placement.ErrFull
	}
	return start, end - start, nil
}

// placeFiles offers all of the device for content, as chunks, and keeps as much
// of them as the files take.
func (w *writer) placeFiles(ctx context.Context, inodes []*mkfs.Inode) error {
	var free []sparse.Range
	for {
		start, size, err := w.freeRange(mib)
		if err != nil {
			break
		}
		w.data = append(w.data, chunk{kind: dataChunk, start: start, size: min(size, largestDataChunk), copies: 1})
		free = append(free, sparse.Range{Offset: start, Length: min(size, largestDataChunk)})
	}
	if len(free) == 0 {
		return placement.ErrFull
	}
	if err := w.PlaceFiles(ctx, inodes, placement.NewSpace(free, w.Packed), estimate.BtrfsInline); err != nil {
		return err
	}
	filling, next := 0, w.data[0].start
	for _, inode := range inodes {
		for _, run := range inode.Runs {
			for run.Offset >= w.data[filling].end() {
				filling++
				next = w.data[filling].start
			}
			c := &w.data[filling]
			if run.Offset > next {
				c.gaps = append(c.gaps, sparse.Range{Offset: next, Length: run.Offset - next})
			}
			c.used, next = c.used+run.Length, run.End()
		}
	}
	w.data = w.data[:filling+1]
	last := &w.data[filling]
	last.size = min(last.size, sparse.RoundUp(next-last.start+1, mib))
	return nil
}

// deviceItem is btrfs_dev_item.
type deviceItem struct {
	ID, Size, Allocated      uint64
	Align, Width, SectorSize uint32
	_                        [30]byte
	UUID, Filesystem         [16]byte
}

func (w *writer) deviceItem() deviceItem {
	d := deviceItem{
		ID: deviceID, Size: uint64(w.Size / blockSize * blockSize),
		Align: blockSize, Width: blockSize, SectorSize: blockSize, UUID: w.device, Filesystem: w.id,
	}
	for _, c := range w.chunks() {
		d.Allocated += uint64(c.copies * c.size)
	}
	return d
}

// chunkHeader is btrfs_chunk without its stripes.
type chunkHeader struct {
	Size, Owner, StripeSize, Flags uint64
	Align, Width, SectorSize       uint32
	Stripes, SubStripes            uint16
}

func (w *writer) chunkItem(c chunk) item {
	const stripe = 64 << 10
	data := encode(chunkHeader{uint64(c.size), extentTree, stripe, c.flags(), stripe, stripe, blockSize, uint16(c.copies), 1})
	for number := range c.copies {
		data = append(data, encode(deviceID, c.start+number*c.size, w.device)...)
	}
	return item{key{chunkObject, chunkItemKey, uint64(c.start)}, data}
}

func (w *writer) chunkItems() []item {
	items := []item{{key{deviceObject, deviceItemKey, deviceID}, encode(w.deviceItem())}}
	for _, c := range w.chunks() {
		items = append(items, w.chunkItem(c))
	}
	return items
}

func (w *writer) deviceExtents() (items []item) {
	for _, c := range w.chunks() {
		for number := range c.copies {
			data := encode(uint64(chunkTree), uint64(chunkObject), c.start, c.size, w.chunkTreeID)
			items = append(items, item{key{deviceID, deviceExtentKey, uint64(c.start + number*c.size)}, data})
		}
	}
	return items
}

func (w *writer) blockGroups() (items []item) {
	for _, c := range w.chunks() {
		items = append(items, item{key{uint64(c.start), blockGroupKey, uint64(c.size)}, encode(c.used, uint64(chunkObject), c.flags())})
	}
	return items
}

func (w *writer) freeSpace() (items []item) {
	for _, c := range w.chunks() {
		free := slices.Clone(c.gaps)
		if rest := c.start + c.size - c.next(); rest > 0 {
			free = append(free, sparse.Range{Offset: c.next(), Length: rest})
		}
		for _, r := range free {
			items = append(items, item{key: key{uint64(r.Offset), freeSpaceExtentKey, uint64(r.Length)}})
		}
		items = append(items, item{key{uint64(c.start), freeSpaceInfoKey, uint64(c.size)}, encode(uint32(len(free)), uint32(0))})
	}
	return items
}
