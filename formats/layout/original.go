package layout

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ingot/ingot/formats/internal/sparse"
)

// Original is an existing disk that a Layout describes. The new disk is a copy
// of it, table and boot code included, in which only the partitions that hold
// the Layout's filesystems and physical volumes are made anew.
type Original struct {
	Path    string    // of a qcow2 or raw image
	ModTime time.Time // of that file, which must not change
	Size    int64     // of the disk
	// Partitions runs parallel to the Layout's. On a larger disk the last one
	// gets the added room, if its Size is a percentage.
	Partitions []Extent
	// Growing names the logical volume that gets that room in turn, if any.
	Growing string
}

// canGrow reports whether the disk ends with something that is made anew.
func (l *Layout) canGrow() bool {
	return len(l.Partitions) == 0 || l.Partitions[len(l.Partitions)-1].Size.Percent != 0
}

func (l *Layout) placeOriginalPartitions(size int64) ([]Extent, error) {
	extents, added := slices.Clone(l.Original.Partitions), size-l.Original.Size
	switch {
	case added < 0:
		return nil, fmt.Errorf("%s: its disk has %s, and cannot shrink", l.Source, inMiB(l.Original.Size))
	case added > 0 && !l.canGrow():
		return nil, fmt.Errorf("%s: its disk cannot grow, since its last partition is not one that it mounts", l.Source)
	case len(extents) > 0:
		extents[len(extents)-1].Size += added / l.SectorSize * l.SectorSize
	}
	return extents, nil
}

// grown returns a group as it is on a disk of some size.
func (l *Layout) grown(group *VolumeGroup, size int64) *VolumeGroup {
	if l.Original == nil || group.Index(l.Original.Growing) < 0 {
		return group
	}
	larger := *group
	larger.Volumes = slices.Clone(group.Volumes)
	larger.Volumes[group.Index(l.Original.Growing)].Extents += (size - l.Original.Size) / group.ExtentBytes
	return &larger
}

// originalSize keeps the disk's size unless another is asked for, or the files
// need more. Then the root gets a fifth of their size to spare.
func (f *fitter) originalSize(s Sizing) (int64, error) {
	size := f.Original.Size + s.ExtraBytes/mib*mib
	if s.ImageBytes != 0 {
		size = sparse.RoundUp(s.ImageBytes, sizeUnit)
	}
	cause := f.try(size)
	if cause == nil {
		return size, nil
	}
	enough, err := f.smallest(max(size, f.Original.Size))
	switch {
	case err != nil:
		return 0, fmt.Errorf("%w; lay the disk out anew, by naming vm and a block-device-* element", cause)
	case s.ImageBytes != 0:
		return 0, fmt.Errorf("%w; set --image-size (DIB_IMAGE_SIZE) to at least %.2f GiB, or leave it out", cause, math.Ceil(float64(enough)/gib*100)/100)
	}
	var content int64
	for _, e := range f.estimates {
		content += e.Content
	}
	return f.smallest(sparse.RoundUp(enough+content/5, mib))
}
