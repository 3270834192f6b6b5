// Package finish turns the directory that the hooks left into an Image: it takes
// out the traces of the build, and lists what remains, with labels and hashes.
package finish

import (
	"iter"
	"regexp"
	"slices"
	"time"

	"github.com/ingot/ingot/builder/internal/finish/grub"
	"github.com/ingot/ingot/builder/internal/finish/normalise"
	"github.com/ingot/ingot/builder/internal/finish/selinux"
	"github.com/ingot/ingot/builder/internal/report"
	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/formats/disk"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

// Image is a finished set of files. Nothing may change its directory.
type Image struct {
	// Tree has the hash of every file that has no large holes.
	Tree *tree.Tree
	// BIOS is nil unless GRUB was installed for it.
	BIOS         *disk.BIOSBoot
	Firmware     []string
	Distribution inventory.Distribution
	Packages     Packages
	Extras       []inventory.Extra
}

// Request is a directory in which nothing is mounted and nothing runs.
type Request struct {
	Root rootfs.Root
	// Layout is nil if the image will not be a disk.
	Layout *layout.Layout
	// KeepsBIOS says that the disk has boot code from an existing image.
	KeepsBIOS bool
	// Epoch, unless it is zero, is the newest time that the image may hold.
	Epoch    time.Time
	Packages Packages
	// List lists the directory, with whichever hashes it has at hand.
	List   func() (*tree.Tree, error)
	Report *report.Reporter
}

// Seal finishes the image.
func Seal(r Request) (*Image, error) {
	bios, err := grub.BIOSBoot(r.Root)
	if err != nil {
		return nil, err
	}
	if err := r.removeTraces(); err != nil {
		return nil, err
	}
	files, err := r.listAndLabel()
	if err != nil {
		return nil, err
	}
	if !r.Epoch.IsZero() {
		if err := normalise.Times(files, r.Epoch); err != nil {
			return nil, err
		}
	}
	image := &Image{
		Tree: files, BIOS: bios, Packages: r.Packages, Firmware: firmware(r.Layout, files, bios != nil || r.KeepsBIOS),
		Distribution: inventory.ReadDistribution(r.Root.ReadFile), Extras: inventory.FindExtras(regularPaths(files), r.Root.ReadFile),
	}
	return image, hashTheRest(files)
}

func regularPaths(files *tree.Tree) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range files.Entries {
			if e := &files.Entries[i]; e.Type == tree.Regular && !yield(e.Path) {
				return
			}
		}
	}
}

// removeTraces takes out what must not be shared by nodes, or by builds.
func (r Request) removeTraces() error {
	if err := r.Root.RestoreResolvConf(); err != nil {
		return err
	}
	if err := r.Root.Tidy(); err != nil {
		return err
	}
	if err := normalise.Identity(r.Root, r.Report.Warn); err != nil || r.Epoch.IsZero() {
		return err
	}
	return normalise.Leftovers(r.Root, r.Epoch)
}

// listAndLabel lists the image, with SELinux labels if it needs them.
func (r Request) listAndLabel() (files *tree.Tree, err error) {
	policy, err := selinux.Load(r.Root, r.Report.Warn)
	if err != nil {
		return nil, err
	}
	if policy == nil {
		return r.List()
	}
	err = r.Report.Step("label files for SELinux", "", func() (err error) {
		if err = selinux.Prepare(r.Root, r.Layout); err != nil {
			return err
		}
		if files, err = r.List(); err != nil {
			return err
		}
		return policy.Label(files, r.Layout)
	})
	return files, err
}

// removableLoader is what UEFI starts on a machine that has no boot entries.
var removableLoader = regexp.MustCompile(`(?i)/EFI/BOOT/BOOT\w+\.EFI$`)

// firmware lists what can boot the disk.
func firmware(l *layout.Layout, files *tree.Tree, hasBootCode bool) []string {
	kinds := []string{}
	if l == nil {
		return kinds
	}
	if hasBootCode {
		kinds = append(kinds, buildrecord.BIOS)
	}
	if slices.ContainsFunc(files.Entries, func(e tree.Entry) bool {
		return l.Holding(e.Path).Type == layout.VFAT && removableLoader.MatchString(e.Path)
	}) {
		kinds = append(kinds, buildrecord.UEFI)
	}
	return kinds
}
