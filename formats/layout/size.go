package layout

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hashicorp/go-multierror"

	"github.com/ingot/ingot/formats/internal/filesystem/estimate"
	"github.com/ingot/ingot/formats/internal/filesystem/subtree"
	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/tree"
)

const (
	efiPadding = 525 * mib
	sizeUnit   = 64 * kib // a qcow2 cluster
)

// Sizing is what the user asked of the disk's size.
type Sizing struct {
	ImageBytes int64 // DIB_IMAGE_SIZE; 0 computes the size from the tree
	ExtraBytes int64 // DIB_IMAGE_EXTRA_SIZE; 0 leaves 40% of the space free
	// EFI says that an element's name contains block-device-efi, for which
	// upstream adds 525 MiB even to an explicit size.
	EFI bool
}

func (s Sizing) padding() int64 {
	if s.EFI {
		return efiPadding
	}
	return 0
}

// Check reports what is wrong with a size whatever the tree turns out to hold.
func (l *Layout) Check(s Sizing) error {
	_, err := l.Size(s, &tree.Tree{})
	return err
}

// Size returns the size of the disk in bytes. A computed size is upstream's,
// or more where that would not hold the tree. An explicit size is never
// changed: one that is too small is an error.
func (l *Layout) Size(s Sizing, t *tree.Tree) (int64, error) {
	if min(s.ImageBytes, s.ExtraBytes) < 0 || max(s.ImageBytes, s.ExtraBytes) > maxBytes {
		return 0, fmt.Errorf("DIB_IMAGE_SIZE and DIB_IMAGE_EXTRA_SIZE must each be between 0 and %d GiB", maxBytes/gib)
	}
	f, err := l.measure(t)
	if err != nil {
		return 0, err
	}
	if l.Original != nil {
		return f.originalSize(s)
	}
	if l.FixedBytes == 0 && s.ImageBytes == 0 {
		return f.computed(s)
	}
	size := sparse.RoundUp(cmp.Or(l.FixedBytes, s.ImageBytes+s.padding()), sizeUnit)
	cause := f.try(size)
	if cause == nil {
		return size, nil
	}
	if size > l.largest() {
		return 0, cause
	}
	enough, err := f.smallest(size)
	if err != nil {
		return 0, err
	}
	if l.FixedBytes != 0 {
		return 0, fmt.Errorf("%w; set the size of %s to at least %s, or remove that key", cause, l.Disk.Name, inMiB(enough))
	}
	return 0, fmt.Errorf("%w; set --image-size (DIB_IMAGE_SIZE) to at least %.2f GiB, or leave it out to have the size computed",
		cause, math.Ceil(float64(enough-s.padding())/gib*100)/100)
}

// fitter finds the sizes of disk that hold a tree.
type fitter struct {
	*Layout
	estimates []estimate.Estimate // parallel to Filesystems
	spare     []int64             // free space that each is to have
	poolSpare map[string]int64    // and each thin pool
}

func (l *Layout) measure(t *tree.Tree) (*fitter, error) {
	parts, err := subtree.Split(t, l.MountPoints())
	if err != nil {
		return nil, err
	}
	f := &fitter{Layout: l, spare: make([]int64, len(l.Filesystems)), poolSpare: map[string]int64{}}
	for _, fs := range l.Filesystems {
		kind, known := kinds[fs.Type]
		if !known {
			return nil, l.errorAt(fs.Node, "unknown filesystem type %q", fs.Type)
		}
		content := cmp.Or(parts[fs.MountPoint], &subtree.Part{})
		f.estimates = append(f.estimates, kind.estimate(content, fs.Options))
	}
	return f, nil
}

func (f *fitter) computed(s Sizing) (int64, error) {
	var content int64
	for i, fs := range f.Filesystems {
		content += f.estimates[i].Content
		// Fixed partitions can use up upstream's slack, and a full
		// filesystem does not boot.
		spare := f.estimates[i].Content / 5
		if fs.MountPoint == "/" && s.ExtraBytes != 0 {
			spare = s.ExtraBytes
		}
		if f.grows(fs.Base) {
			f.spare[i] = spare
		} else if _, volume := f.VolumeOf(&fs); volume != nil && volume.Type == Thin && f.grows(volume.Pool) {
			f.poolSpare[volume.Pool] += spare
		}
	}
	size := content * 10 / 6
	if s.ExtraBytes != 0 {
		size = content + s.ExtraBytes
	}
	if f.Root().Type == Ext4 {
		size += f.JournalBytes
	}
	return f.smallest(sparse.RoundUp(size+s.padding(), sizeUnit))
}

// grows reports whether a larger disk gives a partition or a volume more room.
func (l *Layout) grows(name string) bool {
	for _, part := range l.Partitions {
		if part.Name == name {
			return part.Size.Percent != 0
		}
	}
	for _, group := range l.VolumeGroups {
		if i := group.Index(name); i >= 0 {
			return group.Volumes[i].PercentOf != "" && slices.ContainsFunc(group.Physical, func(pv PhysicalVolume) bool { return l.grows(pv.Base) })
		}
	}
	return name == l.Disk.Name
}

// smallest returns the first size from low on that fits, to within a MiB.
func (f *fitter) smallest(low int64) (int64, error) {
	if f.try(low) == nil {
		return low, nil
	}
	high := low
	for {
		high = min(sparse.RoundUp(2*high+1, mib), f.largest())
		err := f.try(high)
		if err == nil {
			break
		}
		if high == f.largest() {
			return 0, fmt.Errorf("%w; a larger disk would not help, so change the sizes in the layout", err)
		}
		low = high
	}
	for high-low > 2*mib {
		if middle := (low + high) / 2 / mib * mib; f.try(middle) == nil {
			high = middle
		} else {
			low = middle
		}
	}
	return high, nil
}

// try says why a disk of some size does not hold the tree.
func (f *fitter) try(size int64) error {
	placement, err := f.Place(size)
	if err != nil {
		return err
	}
	var problems *multierror.Error
	for i, fs := range f.Filesystems {
		has := placement.Filesystems[i].Size
		if f.estimates[i].Need(has)+f.spare[i] > has {
			problems = multierror.Append(problems, f.errorAt(fs.Node, "%s needs %s, and %s has %dMiB",
				cmp.Or(fs.MountPoint, string(fs.Type)), inMiB(f.estimates[i].Least(has)+f.spare[i]), fs.Base, has/mib))
		}
	}
	for g, group := range f.VolumeGroups {
		for v, volume := range group.Volumes {
			if volume.Type == ThinPool {
				problems = multierror.Append(problems, f.tryPool(&volume, &placement.VolumeGroups[g].Volumes[v]))
			}
		}
	}
	if problems != nil {
		problems.ErrorFormat = inOneLine
	}
	return problems.ErrorOrNil()
}

// tryPool says why a thin pool does not hold what its volumes start with. They
// may be larger than it: only what is written takes room.
func (f *fitter) tryPool(pool *LogicalVolume, placed *VolumePlacement) error {
	need := f.poolSpare[pool.Name]
	for i := range f.Filesystems {
		if _, volume := f.VolumeOf(&f.Filesystems[i]); volume != nil && volume.Type == Thin && volume.Pool == pool.Name {
			// Each allocation group or the like has a header, in a chunk of its own.
			need += f.estimates[i].Least(0) + (32+volume.Size.Bytes/gib)*placed.ChunkBytes
		}
	}
	if need > placed.Bytes {
		return f.errorAt(pool.Node, "its thin volumes need %s, and it has %dMiB", inMiB(need), placed.Bytes/mib)
	}
	return nil
}

func inOneLine(problems []error) string {
	text := problems[0].Error()
	for _, problem := range problems[1:] {
		text += "; " + problem.Error()
	}
	return text
}
