package xfs

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/tree"
)

// dinode is xfs_dinode. The data fork follows it, and then the attribute fork.
type dinode struct {
	Magic                       [2]byte
	Mode                        uint16
	Version, Format             uint8
	_                           uint16
	UID, GID, Links             uint32
	_                           [12]byte
	Accessed, Modified, Changed uint64
	Size, Blocks                uint64
	_, Extents                  uint32
	AttributeExtents            uint16
	ForkOffset, AttributeFormat uint8
	_                           [6]byte
	Flags                       uint16
	_, NextUnlinked, _          uint32
	_, _, Flags2                uint64
	_                           [16]byte
	Created, Number             uint64
	UUID                        [16]byte
}

const (
	inodeChecksumAt = 100
	forkBytes       = inodeSize - 176

	flagNewBitmap, flagImmutable, flagAppend = 0x04, 0x08, 0x10
	flag2BigTime                             = 0x08

	longestTarget          = 1023
	mostMajor, minorDigits = 511, 18
)

func (w *writer) encodeInode(core dinode, number uint64, data, attributes []byte) []byte {
	core.Magic, core.Version, core.NextUnlinked, core.Number, core.UUID = [2]byte{'I', 'N'}, 3, none, number, w.id
	if attributes != nil {
		data = slices.Concat(data, make([]byte, int(core.ForkOffset)*8-len(data)), attributes)
	}
	return seal(encode(core, data), inodeSize, inodeChecksumAt)
}

func (w *writer) realtimeInodes() []byte {
	summary := dinode{Mode: unix.S_IFREG, Links: 1, Format: formatExtents, AttributeFormat: formatExtents}
	bitmap := summary
	bitmap.Flags = flagNewBitmap
	return append(w.encodeInode(bitmap, w.inodeAt(1), nil, nil), w.encodeInode(summary, w.inodeAt(2), nil, nil)...)
}

// writeInode writes all that belongs to a file, and returns its inode.
func (w *writer) writeInode(inode *mkfs.Inode) ([]byte, error) {
	core, err := w.describe(inode)
	if err != nil {
		return nil, err
	}
	attributes, err := w.writeAttributes(inode)
	if err != nil {
		return nil, err
	}
	room := forkBytes - len(attributes.bytes)
	data, err := w.writeData(inode, room)
	if err != nil {
		return nil, err
	}
	if data.format == formatDevice {
		room = 8 // the only offset that the kernel accepts
	}
	if attributes.bytes != nil {
		core.ForkOffset = uint8(room / 8)
	}
	core.Format, core.Extents, core.Size = data.format, uint32(data.extents), uint64(data.size)
	core.AttributeFormat, core.AttributeExtents = attributes.format, uint16(attributes.extents)
	core.Blocks = uint64(data.blocks + attributes.blocks)
	return w.encodeInode(core, w.number(inode), data.bytes, attributes.bytes), nil
}

func (w *writer) describe(inode *mkfs.Inode) (dinode, error) {
	core := dinode{Mode: uint16(inode.StatMode()), UID: inode.UID, GID: inode.GID, Links: uint32(inode.Links())}
	if inode.Flags&tree.Immutable != 0 {
		core.Flags |= flagImmutable
	}
	if inode.Flags&tree.AppendOnly != 0 {
		core.Flags |= flagAppend
	}
	if w.BigTime {
		core.Flags2 = flag2BigTime
	}
	now, err := w.timestamp(w.Time.Truncate(time.Second))
	if err != nil {
		return core, err
	}
	core.Accessed, core.Changed, core.Created = now, now, now
	core.Modified, err = w.timestamp(inode.ModTime)
	return core, err
}

func (w *writer) timestamp(t time.Time) (uint64, error) {
	const bigTimeSeconds = math.MaxUint64 / 1_000_000_000
	seconds, nanoseconds := t.Unix(), uint64(t.Nanosecond())
	sinceEarliest := seconds - math.MinInt32
	switch {
	case sinceEarliest < 0 || sinceEarliest >= bigTimeSeconds:
		return 0, fmt.Errorf("xfs cannot keep a time in the year %d; touch the file", t.UTC().Year())
	case w.BigTime:
		return uint64(sinceEarliest)*1e9 + nanoseconds, nil
	case seconds > math.MaxInt32:
		return 0, errors.New("its time is after January 2038; touch the file, or add `-m bigtime=1` to the filesystem's opts")
	}
	return uint64(seconds)<<32 | nanoseconds, nil
}

func (w *writer) writeData(inode *mkfs.Inode, room int) (fork, error) {
	switch inode.Type {
	case tree.Directory:
		return w.writeDirectory(inode, room)
	case tree.Symlink:
		return w.writeSymlink(inode, room)
	case tree.Regular:
		var extents extentList
		for _, run := range inode.Runs {
			for done := int64(0); done < run.Length; done += longestExtent * blockSize {
				extents.add(extent{
					first: (run.From + done) / blockSize, count: min((run.Length-done)/blockSize, longestExtent), at: w.blockAt(run.Offset + done),
				})
			}
		}
		return w.mapExtents(extents, inode.Size, w.number(inode), room)
	}
	if inode.Major > mostMajor || inode.Minor>>minorDigits != 0 {
		return fork{}, fmt.Errorf("xfs cannot keep the device number %d:%d; remove the node, or use ext4", inode.Major, inode.Minor)
	}
	return fork{format: formatDevice, bytes: encode(inode.Major<<minorDigits | inode.Minor)}, nil
}

func (w *writer) writeSymlink(inode *mkfs.Inode, room int) (fork, error) {
	target := []byte(inode.Target)
	if len(target) <= room {
		return fork{format: formatLocal, bytes: target, size: int64(len(target))}, nil
	}
	if len(target) > longestTarget {
		return fork{}, fmt.Errorf("the link's target has %d bytes and xfs keeps %d; shorten it", len(target), longestTarget)
	}
	return w.writeFork(w.remoteBlocks("XSLM", target, w.number(inode)), int64(len(target)), w.number(inode), room)
}

// remoteHeader is both xfs_dsymlink_hdr and xfs_attr3_rmt_hdr.
type remoteHeader struct {
	Magic             [4]byte
	Offset, Bytes, _  uint32
	UUID              [16]byte
	Owner, Address, _ uint64
}

const remoteRoom = blockSize - 56

// remoteBlocks holds a link's target or an attribute's value.
func (w *writer) remoteBlocks(name string, value []byte, owner uint64) (blocks []unplaced) {
	for offset := 0; offset < len(value); offset += remoteRoom {
		piece := value[offset:min(offset+remoteRoom, len(value))]
		blocks = append(blocks, func(address uint64) []byte {
			header := remoteHeader{Magic: magic(name), Offset: uint32(offset), Bytes: uint32(len(piece)), UUID: w.id, Owner: owner, Address: address}
			return seal(encode(header, piece), blockSize, 12)
		})
	}
	return blocks
}
