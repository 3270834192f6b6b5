package imagefs

import (
	"cmp"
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

// Mount puts a directory of a filesystem at a point in the tree.
type Mount struct {
	FS  *diskread.FS
	Top diskread.ID
	// Point is absolute, and leads through no link.
	Point string
}

func (img *Image) mountDisk() error {
	d := img.Disk
	root, fstab, err := d.findRoot()
	if err != nil {
		return err
	}
	img.Mounts = []Mount{root}
	// A link on the way to a mount point may lie in an earlier filesystem.
	slices.SortStableFunc(fstab, func(a, b fstabEntry) int { return strings.Compare(a.point, b.point) })
	for _, e := range fstab {
		if e.point == "/" {
			continue
		}
		m, err := d.resolve(e)
		switch missing := errors.Is(err, errNoSuchVolume); {
		case err == nil:
			img.mount(m)
		case missing && (e.isOptional() || d.problem() == nil && (e.isOnOtherDrive() || len(d.Volumes) == 1 && d.Volumes[0].isWholeDisk())):
			img.options.warnf("%s stays as it is: the fstab's %s is not in the image", e.point, e.source)
		case missing:
			err = cmp.Or(d.problem(), err)
			fallthrough
		default:
			return fmt.Errorf("its fstab mounts %s on %s: %w", e.source, e.point, err)
		}
	}
	for _, v := range d.Volumes {
		img.mountUnlisted(v)
	}
	return nil
}

func (img *Image) mountUnlisted(v *Volume) {
	if v.Problem != nil {
		img.options.warnf("%s is left out: %v", v, v.Problem)
	}
	if v.FS == nil || len(img.MountsOf(v)) > 0 {
		return
	}
	if _, taken := img.mountAt(v.usualPoint()); taken || v.usualPoint() == "" {
		img.options.warnf("%s (%s) is left out: the image's fstab does not mount it", v, v.FS.Type)
		return
	}
	img.mount(Mount{v.FS, v.FS.Root, v.usualPoint()})
}

// MountsOf returns where a volume's filesystem is mounted.
func (img *Image) MountsOf(v *Volume) []Mount {
	return slices.DeleteFunc(slices.Clone(img.Mounts), func(m Mount) bool { return m.FS != v.FS })
}

func (img *Image) mountAt(point string) (Mount, bool) {
	if i := slices.IndexFunc(img.Mounts, func(m Mount) bool { return m.Point == point }); i >= 0 {
		return img.Mounts[i], true
	}
	return Mount{}, false
}

func (img *Image) mount(m Mount) {
	if found, err := img.find(m.Point, true); err == nil && found.path != "/" {
		m.Point = found.path
	}
	img.Mounts = append(slices.DeleteFunc(img.Mounts, func(old Mount) bool { return old.Point == m.Point }), m)
	slices.SortFunc(img.Mounts, func(a, b Mount) int { return strings.Compare(a.Point, b.Point) })
}

// usualPoint says where a partition goes that no fstab names, if anywhere.
func (v *Volume) usualPoint() string {
	switch {
	case slices.Contains(espTypes, v.Partition.Type):
		return "/boot/efi"
	case slices.Contains(bootTypes, v.Partition.Type) || strings.EqualFold(v.FS.Label, "boot"):
		return "/boot"
	}
	return ""
}

var errNoSuchVolume = errors.New("the image holds no such ext, xfs, btrfs or vfat filesystem")

func (d *Disk) resolve(e fstabEntry) (Mount, error) {
	i := slices.IndexFunc(d.Volumes, func(v *Volume) bool { return v.FS != nil && e.names(v) })
	if i < 0 {
		return Mount{}, errNoSuchVolume
	}
	top, err := e.top(d.Volumes[i].FS)
	return Mount{d.Volumes[i].FS, top, e.point}, err
}

// problem says why the first volume that cannot be read cannot be.
func (d *Disk) problem() error {
	for _, v := range d.Volumes {
		if v.Problem != nil {
			return v.explain(v.Problem)
		}
	}
	return nil
}

// How sure it is that a directory is the root, from least to most.
const (
	isFAT = iota
	isBootPartition
	isFilesystem
	holdsSystem
	mountsItself
)

// findRoot picks the root among all filesystems and subvolumes. Of equals the
// later volume wins, and within it the default subvolume.
func (d *Disk) findRoot() (root Mount, fstab []fstabEntry, err error) {
	var holder *Volume
	best := -1
	for _, v := range slices.Backward(d.Volumes) {
		if v.FS == nil {
			continue
		}
		for _, top := range append([]diskread.ID{v.FS.Root}, v.FS.OtherRoots...) {
			data, err := v.FS.ReadFile(top, "etc/fstab")
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return Mount{}, nil, v.explain(fmt.Errorf("%s filesystem, at /etc/fstab: %w", v.FS.Type, err))
			}
			candidate, entries := Mount{v.FS, top, "/"}, parseFstab(data)
			if rank := d.rankRoot(candidate, entries, v); rank > best {
				root, fstab, holder, best = candidate, entries, v, rank
			}
		}
	}
	if best < holdsSystem {
		err = d.doubt(holder)
	}
	return root, fstab, err
}

// doubt keeps a side partition from passing for a root that cannot be read.
func (d *Disk) doubt(holder *Volume) error {
	if err := d.problem(); err != nil || holder == nil {
		return cmp.Or(err, errNoFilesystem)
	}
	for _, v := range d.Volumes {
		if v.isUnknown() && v.Bytes.Size() >= holder.Bytes.Size() {
			return v.explain(errors.New("it is damaged or holds no ext, xfs, btrfs or vfat filesystem, and no other holds a system"))
		}
	}
	return nil
}

func (d *Disk) rankRoot(candidate Mount, fstab []fstabEntry, on *Volume) int {
	for _, e := range fstab {
		if m, err := d.resolve(e); err == nil && m == candidate {
			return mountsItself
		}
	}
	for _, name := range []string{"etc/os-release", "usr/lib/os-release", "etc/fstab"} {
		if _, err := candidate.FS.Lookup(candidate.Top, name); err == nil {
			return holdsSystem
		}
	}
	switch {
	case on.FS.Type == "vfat":
		return isFAT
	case on.usualPoint() != "":
		return isBootPartition
	}
	return isFilesystem
}
