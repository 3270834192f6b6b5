package layout

import (
	"math"

	"github.com/ingot/ingot/formats/internal/sparse"
)

// Extent is a range of the disk, in bytes.
type Extent struct {
	Offset, Size int64
}

// End returns the offset just past the range.
func (e Extent) End() int64 { return e.Offset + e.Size }

// Placement says where everything lies on a disk of some size. Its lists run
// parallel to the Layout's. A logical partition's boot record lies
// Layout.Align bytes before it.
type Placement struct {
	Partitions   []Extent
	VolumeGroups []GroupPlacement
	Filesystems  []Extent
}

// Scattered is the offset of a filesystem that is not one range of the disk: its
// volume is thin, or lies on several physical volumes.
const Scattered = -1

// Place lays the partitions, volumes and filesystems out on a disk of the given size.
func (l *Layout) Place(size int64) (*Placement, error) {
	if l.Table == MBR && size > l.largest() {
		return nil, l.errorAt(l.Disk, "MBR cannot address a disk of %s; use gpt", inMiB(size))
	}
	partitions, err := l.placePartitions(size)
	if err != nil {
		return nil, err
	}
	placement := &Placement{Partitions: partitions}
	bases := map[string]Extent{l.Disk.Name: {Size: size}}
	for i, part := range l.Partitions {
		bases[part.Name] = partitions[i]
	}
	for i := range l.VolumeGroups {
		group, err := l.placeGroup(l.grown(&l.VolumeGroups[i], size), bases)
		if err != nil {
			return nil, err
		}
		placement.VolumeGroups = append(placement.VolumeGroups, *group)
	}
	for _, fs := range l.Filesystems {
		placement.Filesystems = append(placement.Filesystems, bases[fs.Base])
	}
	return placement, nil
}

func (l *Layout) placePartitions(size int64) (extents []Extent, err error) {
	if l.Original != nil {
		return l.placeOriginalPartitions(size)
	}
	// One alignment unit is left free at each end of the disk.
	next, free := l.Align, size-2*l.Align
	for _, part := range l.Partitions {
		wanted := part.Size.of(free)
		extent := Extent{Offset: next, Size: wanted / l.granule() * l.granule()}
		if wanted > free {
			return nil, l.errorAt(part.Node, "needs %s, and the disk has %dMiB left for it", inMiB(wanted), max(free, 0)/mib)
		}
		if extent.Size <= 0 {
			return nil, l.errorAt(part.Node, "the partitions before it leave it no space")
		}
		if part.Logical {
			extent.Offset += l.Align
		}
		next = sparse.RoundUp(extent.End(), l.Align)
		if l.Table == GPT {
			free -= wanted // as upstream, which forgets what it rounded off
		} else {
			free = size - next - l.Align
		}
		extents = append(extents, extent)
	}
	return extents, nil
}

// granule is what partition sizes are rounded down to.
func (l *Layout) granule() int64 {
	if l.Table == GPT {
		return mib
	}
	return l.SectorSize
}

// largest is the size of the largest disk that the table can describe.
func (l *Layout) largest() int64 {
	if l.Table == MBR {
		return math.MaxUint32 * l.SectorSize / mib * mib
	}
	return maxBytes
}
