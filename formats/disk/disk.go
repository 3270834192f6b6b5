// Package disk writes a tree into a raw disk file, with no root, mounts or
// devices.
//
// A partition table, boot code and LVM are bytes at offsets. Each filesystem is
// made from its part of the tree, straight into its range of the file, by
// the package that the table in writers.go names. Ids and times are inputs, so
// the same request gives the same bytes.
package disk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/internal/filesystem/subtree"
	"github.com/ingot/ingot/formats/internal/volume/lvm"
	"github.com/ingot/ingot/formats/internal/volume/partition"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/tree"
)

// Request describes one disk.
type Request struct {
	Path   string // of the sparse raw file, which is created or replaced
	Size   int64  // from Layout.Size
	Layout *layout.Layout
	// Tree's directory is used up: Write removes from it whatever belongs to
	// a filesystem other than the root, and whatever no entry lists.
	Tree *tree.Tree
	// ScratchDir is an existing folder on the same filesystem as Tree.Dir.
	ScratchDir string

	// Time is when the filesystems say they were made. With Clamp, no file
	// is newer than that, as SOURCE_DATE_EPOCH asks.
	Time  time.Time
	Clamp bool

	BIOS     *BIOSBoot               // nil for a disk that BIOS does not boot
	Progress func(done, total int64) // in bytes of content; may be nil
}

// BIOSBoot is GRUB's i386-pc boot.img and the core.img from grub-mkimage, both
// unpatched.
type BIOSBoot struct {
	BootImage, CoreImage []byte
}

// CheckBIOS says why Write would refuse any BIOSBoot for a layout: it has no
// table, 4096-byte sectors, or GPT with no free BIOS boot partition.
func CheckBIOS(l *layout.Layout) error { return partition.CheckBIOS(l) }

// Write makes the disk. When it fails it leaves no file at Path.
func Write(ctx context.Context, r Request) error {
	placement, err := r.Layout.Place(r.Size)
	if err != nil {
		return err
	}
	if err := CheckTools(r.Layout); err != nil {
		return err
	}
	// Tools run in folders of their own.
	r.Tree = &tree.Tree{Dir: r.Tree.Dir, Entries: r.Tree.Entries}
	for _, path := range []*string{&r.Path, &r.ScratchDir, &r.Tree.Dir} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	file, err := os.Create(r.Path)
	if err != nil {
		return err
	}
	stop := watch(file, r.Tree, r.Progress)
	err = errors.Join(r.fill(ctx, file, placement), file.Close())
	stop(err == nil)
	if err != nil {
		os.Remove(r.Path)
	}
	return err
}

func (r *Request) fill(ctx context.Context, file *os.File, placement *layout.Placement) error {
	if err := file.Truncate(r.Size); err != nil {
		return err
	}
	disk := partition.Disk{File: file, Size: r.Size, Layout: r.Layout, Extents: placement.Partitions}
	if err := disk.WriteTable(); err != nil {
		return fmt.Errorf("write the partition table: %w", err)
	}
	if r.BIOS != nil {
		if err := disk.WriteBIOS(r.BIOS.BootImage, r.BIOS.CoreImage); err != nil {
			return err
		}
	}
	return r.writeFilesystems(ctx, file, placement)
}

func (r *Request) writeFilesystems(ctx context.Context, file *os.File, placement *layout.Placement) error {
	scratch, err := os.MkdirTemp(r.ScratchDir, "disk")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	parts, err := subtree.Split(r.Tree, r.Layout.MountPoints())
	if err != nil {
		return err
	}
	if err := subtree.Detach(parts, scratch); err != nil {
		return fmt.Errorf("divide the tree among its filesystems: %w", err)
	}
	volumes := lvm.New(file, r.Layout, placement, r.Time)
	for i, fs := range r.Layout.Filesystems {
		job := &mkfs.Job{
			Filesystem: fs, Extent: placement.Filesystems[i], Disk: file, SectorSize: r.Layout.SectorSize,
			Content: parts[fs.MountPoint], Time: r.Time,
		}
		if err := r.writeFilesystem(ctx, job, volumes, scratch); err != nil {
			return fmt.Errorf("write the %s filesystem %s: %w", fs.Type, fs.Name, err)
		}
	}
	return volumes.WriteMetadata()
}

func (r *Request) writeFilesystem(ctx context.Context, job *mkfs.Job, volumes *lvm.Writer, scratch string) (err error) {
	writer, known := writers[job.Type]
	if !known {
		return errors.ErrUnsupported
	}
	if job.WorkDir, err = os.MkdirTemp(scratch, "work"); err != nil {
		return err
	}
	if job.Content == nil {
		job.Content = &tree.Tree{
			Dir:     filepath.Join(job.WorkDir, "empty"),
			Entries: []tree.Entry{{Path: "/", Type: tree.Directory, Mode: 0o755, ModTime: r.Time}},
		}
		if err := os.Mkdir(job.Content.Dir, 0o755); err != nil {
			return err
		}
	}
	for i := range job.Content.Entries {
		if e := &job.Content.Entries[i]; r.Clamp && e.ModTime.After(r.Time) {
			e.ModTime = r.Time
		}
	}
	if job.Offset != layout.Scattered {
		return writer.write(ctx, job)
	}
	// The filesystem is made in a file of its own, then dealt out.
	if job.Disk, err = os.Create(filepath.Join(job.WorkDir, "volume")); err != nil {
		return err
	}
	defer os.Remove(job.Disk.Name())
	defer job.Disk.Close()
	job.Offset = 0
	if err := job.Disk.Truncate(job.Size); err != nil {
		return err
	}
	if err := writer.write(ctx, job); err != nil {
		return err
	}
	return volumes.Fill(ctx, job.Base, job.Disk)
}
