package ext4

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/tree"
)

// diskInode is ext4_inode.
type diskInode struct {
	Mode, UID                      uint16
	Size                           uint32
	Accessed, Changed, Modified, _ uint32
	GID, Links                     uint16
	Sectors, Flags, _              uint32
	Map                            [mapBytes]byte
	_, AttributeBlock, SizeHi, _   uint32
	SectorsHi, AttributeBlockHi    uint16
	UIDHi, GIDHi, _, _             uint16

	// An inode of 128 bytes ends here.
	ExtraSize, _                               uint16
	ChangedExtra, ModifiedExtra, AccessedExtra uint32
	Created, CreatedExtra, _, _                uint32
}

const (
	oldInodeSize, extraInodeSize     = 128, 32
	iBlock, iChecksumLo, iChecksumHi = 0x28, 0x7c, 0x82
	mapBytes                         = 60

	flagIndex, flagExtents = 0x1000, 0x80000

	mostLinks    = 65000
	largestFile  = math.MaxUint32 * blockSize
	blockSectors = blockSize / 512
)

// file is an inode on its way to the disk.
type file struct {
	*mkfs.Inode
	core   diskInode
	seed   uint32 // of the checksums of all that belongs to it
	size   int64
	blocks int64
}

// now matches the time that mke2fs was given, which is never 0.
func (w *writer) now() time.Time { return time.Unix(max(w.Time.Unix(), 1), 0) }

// Timestamp follows ext4_encode_extra_time.
func Timestamp(t time.Time) (low, extra uint32) {
	seconds := t.Unix()
	return uint32(seconds), uint32(t.Nanosecond())<<2 | uint32((seconds-int64(int32(seconds)))>>32&3)
}

// Device follows the kernel's old_encode_dev and new_encode_dev. One of the two is 0.
func Device(e *tree.Entry) (short, long uint32) {
	if e.Major < 256 && e.Minor < 256 {
		return e.Major<<8 | e.Minor, 0
	}
	return 0, e.Minor&0xff | e.Major<<8 | (e.Minor&^0xff)<<12
}

// CheckFlags refuses chattr's flags on a type of file that cannot have them.
func CheckFlags(e *tree.Entry) error {
	if e.Flags != 0 && e.Type != tree.Regular && e.Type != tree.Directory {
		return errors.New("only files and directories can be immutable or append-only; remove the chattr")
	}
	return nil
}

func (w *writer) writeInode(inode *mkfs.Inode) error {
	number := w.numbers[inode.Index]
	// The second half is the inode's generation, which is 0.
	f := &file{Inode: inode, seed: checksum(w.checksumSeed, encode(uint64(number)))}
	if err := w.describe(f); err != nil {
		return err
	}
	if err := w.writeData(f); err != nil {
		return err
	}
	raw := make([]byte, w.inodeSize)
	if err := w.writeAttributes(f, raw[min(w.inodeSize, oldInodeSize+extraInodeSize):]); err != nil {
		return err
	}
	sectors := f.blocks * blockSectors
	f.core.Size, f.core.SizeHi, f.core.Sectors, f.core.SectorsHi = uint32(f.size), uint32(f.size>>32), uint32(sectors), uint16(sectors>>32)
	copy(raw, encode(&f.core))
	if w.checksums {
		sum := checksum(f.seed, raw)
		if le.PutUint16(raw[iChecksumLo:], uint16(sum)); w.inodeSize > oldInodeSize {
			le.PutUint16(raw[iChecksumHi:], uint16(sum>>16))
		}
	}
	w.inodeTables.Put(w.inodeOffset(number), raw)
	return errors.Join(w.inodeTables.Err(), w.blocks.Err())
}

func (w *writer) describe(f *file) error {
	if err := CheckFlags(f.Entry); err != nil {
		return err
	}
	links := f.Links()
	if links > mostLinks {
		if f.Type != tree.Directory {
			return fmt.Errorf("it has %d hard links and ext4 keeps %d; make some of them copies", links, mostLinks)
		}
		links = 1 // for "too many to count"
	}
	c := &f.core
	*c = diskInode{
		Mode: uint16(f.StatMode()), Links: uint16(links), Flags: f.Flags, ExtraSize: extraInodeSize,
		UID: uint16(f.UID), UIDHi: uint16(f.UID >> 16), GID: uint16(f.GID), GIDHi: uint16(f.GID >> 16),
	}
	c.Modified, c.ModifiedExtra = Timestamp(f.ModTime)
	now, extra := Timestamp(w.now())
	c.Accessed, c.Changed, c.Created = now, now, now
	c.AccessedExtra, c.ChangedExtra, c.CreatedExtra = extra, extra, extra
	return nil
}

func (w *writer) writeData(f *file) error {
	switch f.Type {
	case tree.Regular:
		if f.size = f.Size; f.size > largestFile {
			return fmt.Errorf("it has %d bytes and ext4 keeps less than 16 TiB in a file; truncate it, or use xfs", f.size)
		}
		w.markUsed(f.Runs)
		return w.mapRuns(f, f.Runs)
	case tree.Directory:
		return w.writeDirectory(f)
	case tree.Symlink:
		return w.writeSymlink(f)
	case tree.CharDevice, tree.BlockDevice:
		short, long := Device(f.Entry)
		copy(f.core.Map[:], encode(short, long))
	}
	return nil
}

func (w *writer) writeSymlink(f *file) error {
	f.size, f.core.Mode = int64(len(f.Target)), f.core.Mode|0o777
	switch {
	case f.size < mapBytes:
		copy(f.core.Map[:], f.Target)
		return nil
	case f.size >= blockSize:
		return fmt.Errorf("the link's target has %d bytes and ext4 keeps %d; shorten it", f.size, blockSize-1)
	}
	block := make([]byte, blockSize)
	copy(block, f.Target)
	return w.writeBlocks(f, block)
}

// writeBlocks makes whole blocks of metadata the file's content.
func (w *writer) writeBlocks(f *file, content []byte) error {
	runs, err := w.allocate(len(content) / blockSize)
	if err != nil {
		return err
	}
	for _, run := range runs {
		w.blocks.Put(run.Offset, content[run.From:][:run.Length])
	}
	return w.mapRuns(f, runs)
}

// addBlock finds room for one more block that the file owns, and returns its number.
func (w *writer) addBlock(f *file) (int64, error) {
	runs, err := w.allocate(1)
	if err != nil {
		return 0, err
	}
	f.blocks++
	return runs[0].Offset / blockSize, nil
}
