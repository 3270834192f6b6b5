// Package fat writes FAT12, FAT16 and FAT32.
//
// go-diskfs formats the filesystem. The files are laid out here, each in one
// run of clusters, because its own file writer reads the clock, overwrites a
// file whose short name matches another's, mangles names beyond ASCII and
// leaves directories that fsck.vfat repairs.
package fat

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/internal/filesystem/placement"
	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/tree"
)

const (
	firstCluster = 2
	endOfChain   = 0x0fffffff
)

type writer struct {
	*mkfs.Job
	*geometry
	children map[string][]*tree.Entry
	table    []uint32 // as far as it is in use
}

// Write makes the filesystem. FAT has no owners or permissions; whatever else
// it cannot keep is an error. Each name of a hard link becomes a copy.
func Write(ctx context.Context, job *mkfs.Job) error {
	w := &writer{Job: job, children: map[string][]*tree.Entry{}}
	for _, e := range job.Content.Entries[1:] {
		if err := checkEntry(e); err != nil {
			return fmt.Errorf("%q: FAT cannot keep %w; remove it, or move the file to another filesystem", job.Content.ImagePath(e), err)
		}
		w.children[path.Dir(e.Path)] = append(w.children[path.Dir(e.Path)], e)
	}
	var err error
	if w.geometry, err = format(job); err != nil {
		return err
	}
	w.table = []uint32{endOfChain&^0xff | uint32(w.media), endOfChain}
	if _, err := w.writeDirectory(ctx, job.Content.Entries[0], 0); err != nil {
		return err
	}
	return w.writeTables()
}

func checkEntry(e *tree.Entry) error {
	switch {
	case e.Type == tree.Symlink:
		return errors.New("a symbolic link")
	case e.Type != tree.Regular && e.Type != tree.Directory:
		return errors.New("a device node or pipe")
	case e.Flags != 0:
		return errors.New("an immutable or append-only flag")
	case e.Size > math.MaxUint32:
		return errors.New("a file of 4 GiB or more")
	case e.Type == tree.Regular && e.Mode&(unix.S_ISUID|unix.S_ISGID) != 0:
		return errors.New("a setuid or setgid bit")
	}
	for _, x := range e.Xattrs {
		// The policy gives all of a FAT filesystem one label when it is mounted.
		if x.Name != "security.selinux" {
			return fmt.Errorf("the attribute %s", x.Name)
		}
	}
	return checkName(path.Base(e.Path))
}

// allocate returns the first cluster of a new chain, or 0 for no bytes.
func (w *writer) allocate(size int64) (uint32, error) {
	count := (size + w.clusterBytes - 1) / w.clusterBytes
	first := len(w.table)
	if count == 0 {
		return 0, nil
	}
	if int64(first)+count > w.clusters+firstCluster {
		return 0, fmt.Errorf("the files do not fit; make %s larger", w.Base)
	}
	for range count - 1 {
		w.table = append(w.table, uint32(len(w.table)+1))
	}
	w.table = append(w.table, endOfChain)
	return uint32(first), nil
}

func (w *writer) offsetOf(cluster uint32) int64 {
	return w.dataAt + int64(cluster-firstCluster)*w.clusterBytes
}

// writeDirectory returns the directory's cluster, which for the root is 0
// wherever it lies.
func (w *writer) writeDirectory(ctx context.Context, dir *tree.Entry, parent uint32) (uint32, error) {
	children := w.children[dir.Path]
	names, err := encodeNames(children)
	if err != nil {
		return 0, fmt.Errorf("in %q: %w", w.Content.ImagePath(dir), err)
	}
	cluster, offset, err := w.placeDirectory(dir, names)
	if err != nil {
		return 0, err
	}
	slots := slot(fmt.Sprintf("%-11s", w.Label), attrVolumeID, 0, 0, w.Time)
	if w.Label == "" {
		slots[0] = 0xe5 // a deleted entry
	}
	if dir.Path != "/" {
		slots = append(slot(".          ", attrDirectory, cluster, 0, dir.ModTime),
			slot("..         ", attrDirectory, parent, 0, dir.ModTime)...)
	}
	for i, e := range children {
		first, attributes := uint32(0), byte(attrArchive)
		if e.Type == tree.Directory {
			attributes = attrDirectory
			first, err = w.writeDirectory(ctx, e, cluster)
		} else if err = ctx.Err(); err == nil {
			first, err = w.placeFile(e)
		}
		if err != nil {
			return 0, err
		}
		slots = append(slots, names[i].long...)
		slots = append(slots, slot(names[i].short, attributes, first, uint32(e.Size), e.ModTime)...)
	}
	_, err = w.Volume.WriteAt(slots, offset)
	return cluster, err
}

func (w *writer) placeDirectory(dir *tree.Entry, names []name) (cluster uint32, offset int64, err error) {
	size, most := int64(2*slotBytes), int64(maxDirectoryBytes)
	for _, n := range names {
		size += int64(len(n.long)) + slotBytes
	}
	fixedRoot := dir.Path == "/" && w.rootBytes != 0
	if fixedRoot {
		most = w.rootBytes
	}
	if size > most {
		return 0, 0, fmt.Errorf("%q holds more names than FAT%d has room for; move some into a folder", w.Content.ImagePath(dir), w.bits)
	}
	if fixedRoot {
		return 0, w.rootAt, nil
	}
	cluster, err = w.allocate(size)
	if offset = w.offsetOf(cluster); dir.Path == "/" {
		cluster = 0
	}
	return cluster, offset, err
}

func (w *writer) placeFile(e *tree.Entry) (uint32, error) {
	first, err := w.allocate(e.Size)
	if first == 0 {
		return 0, err
	}
	w.AddContent(e, placement.Run{Range: sparse.Range{Offset: w.offsetOf(first), Length: e.Size}})
	return first, nil
}

func (w *writer) writeTables() error {
	// The spare bytes also clear a cluster that go-diskfs marks as used.
	packed := make([]byte, len(w.table)*w.bits/8+4)
	for i, next := range w.table {
		at, shift := i*w.bits/8, i*w.bits%8
		le.PutUint32(packed[at:], le.Uint32(packed[at:])|next&(1<<w.bits-1)<<shift)
	}
	packed = packed[:min(int64(len(packed)), w.tableBytes)]
	for _, offset := range []int64{w.tableAt, w.tableAt + w.tableBytes} {
		if _, err := w.Volume.WriteAt(packed, offset); err != nil {
			return err
		}
	}
	if w.bits != 32 {
		return nil
	}
	free := uint32(w.clusters + firstCluster - int64(len(w.table)))
	_, err := w.Volume.WriteAt(le.AppendUint32(nil, free), w.SectorSize+fsiFreeCount)
	return err
}
