package btrfs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/tree"
)

type timespec struct {
	Seconds     int64
	Nanoseconds uint32
}

// inodeItem is btrfs_inode_item.
type inodeItem struct {
	Generation, Transaction, Size, Bytes, _ uint64
	Links, UID, GID, Mode                   uint32
	Device, Flags                           uint64
	_                                       [40]byte
	Accessed, Changed, Modified, Created    timespec
}

const (
	flagNoChecksums, flagNoCopy = 1 << 0, 1 << 1 // BTRFS_INODE_NODATASUM, BTRFS_INODE_NODATACOW
	flagImmutable, flagAppend   = 1 << 6, 1 << 7
	entryDirectory, entryXattr  = 2, 8

	firstIndex  = 2 // in a directory, after . and ..
	minorDigits = 20
)

func (w *writer) now() timespec { return timespec{Seconds: w.Time.Unix()} }

func (w *writer) newInode() inodeItem {
	now := w.now()
	return inodeItem{Generation: generation, Transaction: generation, Links: 1, Accessed: now, Changed: now, Modified: now, Created: now}
}

func number(inode *mkfs.Inode) uint64 { return firstInode + uint64(inode.Index) }

// dirItem is btrfs_dir_item, which holds attributes too.
func dirItem(target key, entryType uint8, name string, value []byte) []byte {
	return encode(target.append(nil), generation, uint16(len(value)), uint16(len(name)), entryType, []byte(name), value)
}

func inodeRef(index int, name string) []byte {
	return encode(uint64(index), uint16(len(name)), []byte(name))
}

// sharedItems are items whose keys can coincide, and which are then joined.
type sharedItems map[key][]byte

func (s sharedItems) add(k key, data []byte) (fits bool) {
	if fits = len(s[k])+len(data) <= largestItem; fits {
		s[k] = append(s[k], data...)
	}
	return fits
}

func (w *writer) addInode(ctx context.Context, inode *mkfs.Inode) error {
	core := w.newInode()
	core.UID, core.GID, core.Mode = inode.UID, inode.GID, inode.StatMode()
	core.Modified = timespec{inode.ModTime.Unix(), uint32(inode.ModTime.Nanosecond())}
	core.Links, core.Device = uint32(max(len(inode.Names), 1)), uint64(inode.Major)<<minorDigits|uint64(inode.Minor)
	if inode.Flags&tree.Immutable != 0 {
		core.Flags |= flagImmutable
	}
	if inode.Flags&tree.AppendOnly != 0 {
		core.Flags |= flagAppend
	}
	shared := sharedItems{}
	err := addReferences(shared, inode)
	if err == nil {
		err = addXattrs(shared, inode)
	}
	if err != nil {
		return err
	}
	switch inode.Type {
	case tree.Directory:
		core.Size, err = w.addChildren(shared, inode)
	case tree.Symlink:
		core.Size, core.Bytes = uint64(len(inode.Target)), w.addInline(inode, []byte(inode.Target))
	case tree.Regular:
		core.Size = uint64(inode.Size)
		err = w.addContent(ctx, inode, &core)
	}
	w.files.add(item{key{number(inode), inodeItemKey, 0}, encode(core)})
	for k, data := range shared {
		w.files.add(item{k, data})
	}
	return errors.Join(err, w.files.flush())
}

// addReferences leads back from an inode to its names.
func addReferences(shared sharedItems, inode *mkfs.Inode) error {
	if len(inode.Names) > math.MaxUint16 {
		return fmt.Errorf("it has %d hard links and btrfs keeps %d; make some of them copies", len(inode.Names), math.MaxUint16)
	}
	if inode.Index == 0 {
		shared.add(key{firstInode, inodeRefKey, firstInode}, inodeRef(0, ".."))
	}
	for _, name := range inode.Names {
		dir, ref := number(name.Dir), inodeRef(firstIndex+name.Position, name.Text)
		if !shared.add(key{number(inode), inodeRefKey, dir}, ref) &&
			!shared.add(key{number(inode), inodeExtRefKey, hash(uint32(dir), name.Text)}, slices.Concat(encode(dir), ref)) {
			return errSameHash(name.Text)
		}
	}
	return nil
}

func errSameHash(name string) error {
	return fmt.Errorf("more names have the same hash as %q than btrfs keeps; rename some", name)
}

func addXattrs(shared sharedItems, inode *mkfs.Inode) error {
	for _, x := range inode.Xattrs {
		if err := mkfs.CheckXattr(x); err != nil {
			return err
		}
		if !shared.add(key{number(inode), xattrKey, hashName(x.Name)}, dirItem(key{}, entryXattr, x.Name, x.Value)) {
			return fmt.Errorf("its attribute %s has %d bytes and btrfs keeps about 16000; remove it, or use xfs", x.Name, len(x.Value))
		}
	}
	return nil
}

// addChildren lists each name twice: by its hash, and by its position.
func (w *writer) addChildren(shared sharedItems, dir *mkfs.Inode) (size uint64, err error) {
	for _, name := range dir.Children {
		entry := dirItem(key{number(name.Inode), inodeItemKey, 0}, name.Inode.EntryType(), name.Text, nil)
		if !shared.add(key{number(dir), dirItemKey, hashName(name.Text)}, entry) {
			return 0, errSameHash(name.Text)
		}
		w.files.add(item{key{number(dir), dirIndexKey, uint64(firstIndex + name.Position)}, entry})
		size += 2 * uint64(len(name.Text))
	}
	return size, nil
}
