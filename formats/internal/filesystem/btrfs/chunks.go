package btrfs

import (
	"slices"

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
}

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
		return 0, 0, errFull
	}
	return start, end - start, nil
}

func (w *writer) addDataChunk() error {
	start, size, err := w.freeRange(mib)
	w.data = append(w.data, chunk{kind: dataChunk, start: start, size: min(size, largestDataChunk), copies: 1})
	return err
}

// allocate returns room for some of the wanted bytes of content.
func (w *writer) allocate(wanted int64) (at, size int64, err error) {
	if last := w.data[len(w.data)-1]; last.used == last.size {
		if err := w.addDataChunk(); err != nil {
			return 0, 0, err
		}
	}
	c := &w.data[len(w.data)-1]
	at, size = c.start+c.used, min(wanted, c.size-c.used)
	c.used += size
	return at, size, nil
}

// trimData gives back what the last chunk of content does not need.
func (w *writer) trimData() {
	last := &w.data[len(w.data)-1]
	last.size = min(last.size, sparse.RoundUp(last.used+1, mib))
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
		var ranges uint32
		if c.used < c.size {
			ranges, items = 1, append(items, item{key: key{uint64(c.start + c.used), freeSpaceExtentKey, uint64(c.size - c.used)}})
		}
		items = append(items, item{key{uint64(c.start), freeSpaceInfoKey, uint64(c.size)}, encode(ranges, uint32(0))})
	}
	return items
}
