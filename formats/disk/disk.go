// Package disk writes a tree into a raw disk file, with no root, mounts or
// devices. Ids and times are inputs, so the same request gives the same bytes.
//
// To get a qcow2 image or another format without a raw file in between, hand
// the Request to AssembleDisk in package output.
package disk

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/ingot/ingot/formats/internal/assemble"
	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/formats/internal/volume/partition"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/tree"
)

// Request describes one disk.
type Request struct {
	Path   string // of the sparse raw file, which is created or replaced
	Size   int64  // from Layout.Size
	Layout *layout.Layout
	// Tree's files must not change meanwhile. Where mke2fs copies them, as for
	// ext2 and ext3, what is not its to copy is moved aside while it runs.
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

// CheckTools says what the host lacks to write a layout, and how to install it.
func CheckTools(l *layout.Layout) error { return assemble.CheckTools(l) }

// Tools lists the programs that Write may run for a layout.
func Tools(l *layout.Layout) []string { return assemble.Tools(l) }

// Write makes the disk. A wrong Size or a missing tool is refused before Path
// is touched; any later failure leaves no file there.
func Write(ctx context.Context, r Request) error {
	if _, err := r.Layout.Place(r.Size); err != nil {
		return err
	}
	if err := CheckTools(r.Layout); err != nil {
		return err
	}
	file, err := os.Create(r.Path)
	if err != nil {
		return err
	}
	err = assemble.With(ctx, assemble.Request{
		Size: r.Size, Layout: r.Layout, Tree: r.Tree, ScratchDir: r.ScratchDir,
		Time: r.Time, Clamp: r.Clamp, BIOS: (*partition.BIOSBoot)(r.BIOS),
	}, func(d *extent.Disk) error { return d.WriteRaw(ctx, file, r.Progress) })
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(r.Path)
	}
	return err
}
