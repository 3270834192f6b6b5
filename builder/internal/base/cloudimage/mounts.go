package cloudimage

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/read/diskread"
)

// Partition types of the Discoverable Partitions Specification.
var (
	espTypes  = []string{"c12a7328-f81f-11d2-ba4b-00a0c93ec93b", "ef"}
	bootTypes = []string{"bc13c2ff-59e6-4262-a352-b275fd6f7172", "ea"}
)

// mount puts a directory of a filesystem at a point in the tree.
type mount struct {
	fs    *diskread.FS
	top   diskread.ID
	point string
}

// planMounts returns the mounts in an order that puts parents first.
func planMounts(volumes []volume, opts Options) ([]mount, error) {
	root, fstab, err := findRoot(volumes)
	if err != nil {
		return nil, err
	}
	mounts := []mount{root}
	for _, e := range fstab {
		if e.point == "/" {
			continue
		}
		m, err := resolveEntry(e, volumes)
		switch {
		case err == nil:
			mounts = append(slices.DeleteFunc(mounts, func(old mount) bool { return old.point == m.point }), m)
		case errors.Is(err, errNoSuchVolume) && (e.mayBeAbsent() || volumes[0].isWholeDisk()):
			opts.warnf("%s stays as it is: the fstab's %s is not in the image", e.point, e.source)
		default:
			return nil, fmt.Errorf("its fstab mounts %s on %s: %w", e.source, e.point, err)
		}
	}
	for _, v := range volumes {
		if slices.ContainsFunc(mounts, func(m mount) bool { return m.fs == v.fs }) {
			continue
		}
		point := v.usualPoint()
		if point == "" || slices.ContainsFunc(mounts, func(m mount) bool { return m.point == point }) {
			opts.warnf("partition %d (%s) is left out: the image's fstab does not mount it", v.partition.Number, v.fs.Type)
			continue
		}
		mounts = append(mounts, mount{v.fs, v.fs.Root, point})
	}
	slices.SortFunc(mounts, func(a, b mount) int { return strings.Compare(a.point, b.point) })
	return mounts, nil
}

// usualPoint says where a partition goes that no fstab names, if anywhere.
func (v volume) usualPoint() string {
	switch {
	case slices.Contains(espTypes, v.partition.Type):
		return "/boot/efi"
	case slices.Contains(bootTypes, v.partition.Type) || strings.EqualFold(v.fs.Label, "boot"):
		return "/boot"
	}
	return ""
}

var errNoSuchVolume = errors.New("the image holds no such ext4, xfs, btrfs or vfat filesystem")

func resolveEntry(e fstabEntry, volumes []volume) (mount, error) {
	i := slices.IndexFunc(volumes, e.names)
	if i < 0 {
		return mount{}, errNoSuchVolume
	}
	top, err := e.top(volumes[i].fs)
	return mount{volumes[i].fs, top, e.point}, err
}

// How sure it is that a directory is the root, from least to most.
const (
	isBootPartition = iota
	isFilesystem
	holdsSystem
	mountsItself
)

// findRoot picks the root among all filesystems and subvolumes. Of equals the
// later partition wins, and within it the default subvolume.
func findRoot(volumes []volume) (root mount, fstab []fstabEntry, err error) {
	best := -1
	for _, v := range slices.Backward(volumes) {
		for _, top := range append([]diskread.ID{v.fs.Root}, v.fs.OtherRoots...) {
			data, err := v.fs.ReadFile(top, "etc/fstab")
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return mount{}, nil, fmt.Errorf("%s filesystem, at /etc/fstab: %w", v.fs.Type, err)
			}
			candidate, entries := mount{v.fs, top, "/"}, parseFstab(data)
			if rank := rankRoot(candidate, entries, v, volumes); rank > best && v.fs.Type != "vfat" {
				root, fstab, best = candidate, entries, rank
			}
		}
	}
	if best < 0 {
		return mount{}, nil, errNoFilesystem
	}
	return root, fstab, nil
}

func rankRoot(candidate mount, fstab []fstabEntry, on volume, volumes []volume) int {
	for _, e := range fstab {
		if m, err := resolveEntry(e, volumes); err == nil && m == candidate {
			return mountsItself
		}
	}
	for _, name := range []string{"etc/os-release", "usr/lib/os-release", "etc/fstab"} {
		if _, err := candidate.fs.Lookup(candidate.top, name); err == nil {
			return holdsSystem
		}
	}
	if on.usualPoint() == "" {
		return isFilesystem
	}
	return isBootPartition
}
