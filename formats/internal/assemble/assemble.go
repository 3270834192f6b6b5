// Package assemble works out a disk as a list of extents.
//
// Only metadata is written, to sparse scratch files: one for the partition table
// and LVM, and one for each filesystem. The content of files stays in the tree.
// Ids and times are inputs, so the same request gives the same bytes.
package assemble

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/internal/filesystem/placement"
	"github.com/ingot/ingot/formats/internal/filesystem/subtree"
	"github.com/ingot/ingot/formats/internal/volume/lvm"
	"github.com/ingot/ingot/formats/internal/volume/partition"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/tree"
)

// Request has the meaning of disk.Request, whose fields it repeats.
type Request struct {
	Size       int64
	Layout     *layout.Layout
	Tree       *tree.Tree
	ScratchDir string
	Time       time.Time
	Clamp      bool
	BIOS       *partition.BIOSBoot
}

type assembler struct {
	Request
	placed *layout.Placement
	parts  map[string]*subtree.Part // by mount point
	files  []*os.File
}

// With calls use with the disk, which can be read until that returns.
func With(ctx context.Context, r Request, use func(*extent.Disk) error) (err error) {
	a := &assembler{Request: r}
	if a.placed, err = r.Layout.Place(r.Size); err != nil {
		return err
	}
	if err := CheckTools(r.Layout); err != nil {
		return err
	}
	// Tools run in folders of their own.
	a.Tree = &tree.Tree{Dir: r.Tree.Dir, Entries: r.Tree.Entries}
	for _, path := range []*string{&a.ScratchDir, &a.Tree.Dir} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	if a.parts, err = subtree.Split(a.Tree, r.Layout.MountPoints()); err != nil {
		return err
	}
	if a.ScratchDir, err = os.MkdirTemp(a.ScratchDir, "disk"); err != nil {
		return err
	}
	defer a.cleanUp()
	extents, err := a.extents(ctx, false)
	if errors.Is(err, lvm.ErrPoolFull) {
		extents, err = a.extents(ctx, true)
	}
	if err != nil {
		return err
	}
	return use(&extent.Disk{Size: r.Size, Extents: extents})
}

// clamp leaves the tree's own entries as they are.
func clamp(part *subtree.Part, newest time.Time) {
	for i, e := range part.Entries {
		if e.ModTime.After(newest) {
			part.Entries[i] = new(*e)
			part.Entries[i].ModTime = newest
		}
	}
}

func (a *assembler) cleanUp() {
	for _, file := range a.files {
		file.Close()
	}
	os.RemoveAll(a.ScratchDir)
}

// create returns a scratch file of zeros.
func (a *assembler) create(size int64) (*os.File, error) {
	file, err := os.CreateTemp(a.ScratchDir, "metadata")
	if err != nil {
		return nil, err
	}
	a.files = append(a.files, file)
	return file, file.Truncate(size)
}

func (a *assembler) extents(ctx context.Context, packed bool) (extent.List, error) {
	frame, err := a.create(a.Size)
	if err != nil {
		return nil, err
	}
	table := partition.Disk{File: frame, Size: a.Size, Layout: a.Layout, Extents: a.placed.Partitions}
	if a.Layout.Original != nil {
		err = copyOriginal(ctx, table, a.ScratchDir)
	} else {
		err = table.WriteTable()
	}
	if err != nil {
		return nil, fmt.Errorf("write the partition table: %w", err)
	}
	if a.BIOS != nil {
		if err := table.WriteBIOS(*a.BIOS); err != nil {
			return nil, err
		}
	}
	volumes := lvm.New(frame, a.Layout, a.placed, a.Time)
	var all extent.List
	for i, fs := range a.Layout.Filesystems {
		extents, err := a.filesystem(ctx, i, packed)
		if errors.Is(err, placement.ErrFull) && !packed {
			extents, err = a.filesystem(ctx, i, true)
		}
		if offset := a.placed.Filesystems[i].Offset; offset != layout.Scattered {
			for j := range extents {
				extents[j].Offset += offset
			}
		} else if err == nil {
			extents, err = volumes.Scatter(fs.Base, extents)
		}
		if err != nil {
			return nil, fmt.Errorf("write the %s filesystem %s: %w", fs.Type, fs.Name, err)
		}
		all = append(all, extents...)
	}
	if err := volumes.WriteMetadata(); err != nil {
		return nil, err
	}
	return all.Over(ctx, frame)
}

// filesystem returns the extents of one filesystem, from its own start.
func (a *assembler) filesystem(ctx context.Context, index int, packed bool) (_ extent.List, err error) {
	fs, place := a.Layout.Filesystems[index], a.placed.Filesystems[index]
	writer, known := writers[fs.Type]
	if !known {
		return nil, errors.ErrUnsupported
	}
	job := &mkfs.Job{
		Filesystem: fs, Size: place.Size, DiskOffset: max(place.Offset, 0), SectorSize: a.Layout.SectorSize,
		Content: a.parts[fs.MountPoint], Time: a.Time, Packed: packed,
	}
	if job.WorkDir, err = os.MkdirTemp(a.ScratchDir, "work"); err != nil {
		return nil, err
	}
	if job.Content == nil {
		job.Content = &subtree.Part{
			Dir:     filepath.Join(job.WorkDir, "empty"),
			Entries: []*tree.Entry{{Path: "/", Type: tree.Directory, Mode: 0o755, ModTime: a.Time}},
		}
	}
	if a.Clamp {
		clamp(job.Content, a.Time)
	}
	if job.Volume, err = a.create(job.Size); err != nil {
		return nil, err
	}
	if err := writer.write(ctx, job); err != nil {
		return nil, err
	}
	return job.Extents(ctx)
}
