// Package lvm reads the linear and thin volumes of LVM2. The formats are those
// of LVM's lib/format_text and of the kernel's dm-thin-metadata.c.
package lvm

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

// Group is a volume group. Like every id here, its own has no dashes.
type Group struct {
	Name, ID    string
	ExtentBytes int64
	Tags        []string
	Physical    []Physical
	Volumes     []*Volume // hidden ones too

	generation int64
}

// Physical is a physical volume.
type Physical struct {
	ID string
	// Device is nil if the volume is on another disk.
	Device      *io.SectionReader
	HeaderBytes int64 // before the first extent

	name string
}

// Kind is the type of a volume's segments, as the metadata spells it.
type Kind string

// The kinds that can be read. LVM writes a linear volume as one stripe.
const (
	Linear   Kind = "striped"
	ThinPool Kind = "thin-pool"
	Thin     Kind = "thin"
)

// Volume is a logical volume.
type Volume struct {
	Group    *Group
	Name, ID string
	Kind     Kind
	Size     int64
	Tags     []string
	// Hidden volumes are parts of others. Dormant ones, such as thin
	// snapshots, are not activated at boot.
	Hidden, Dormant bool
	PoolName        string // of a thin volume
	Pool            Pool   // of a thin pool

	segments []*section
}

// Pool is what only a thin pool has.
type Pool struct {
	DataName, MetadataName string
	ChunkBytes             int64
	Discards               string
	ErrorWhenFull          bool
}

// Read returns the groups on some physical volumes.
func Read(devices []*io.SectionReader) (groups []*Group, err error) {
	defer raw.Catch(&err)
	byID := map[string]*io.SectionReader{}
	var copies []string
	for _, device := range devices {
		id, metadata := readLabel(device)
		if byID[id] = device; metadata != "" {
			copies = append(copies, metadata)
		}
	}
	for _, metadata := range copies {
		g := parseGroup(metadata, byID)
		if i := slices.IndexFunc(groups, func(other *Group) bool { return other.ID == g.ID }); i < 0 {
			groups = append(groups, g)
		} else if g.generation > groups[i].generation {
			groups[i] = g
		}
	}
	return groups, nil
}

func parseGroup(metadata string, devices map[string]*io.SectionReader) *Group {
	top := parseConfig(metadata)
	raw.Require(len(top.children) == 1, "LVM metadata: it does not hold one group")
	s := top.children[0]
	g := &Group{Name: s.name, ID: s.id(), ExtentBytes: s.number("extent_size") * sectorSize, Tags: s.values["tags"], generation: s.number("seqno")}
	for _, pv := range s.below("physical_volumes") {
		g.Physical = append(g.Physical, Physical{ID: pv.id(), Device: devices[pv.id()], HeaderBytes: pv.number("pe_start") * sectorSize, name: pv.name})
	}
	for _, lv := range s.below("logical_volumes") {
		g.Volumes = append(g.Volumes, g.parseVolume(lv))
	}
	return g
}

func (g *Group) parseVolume(s *section) *Volume {
	raw.Require(len(s.children) > 0, "LVM metadata: a volume has no segment")
	first := s.children[0]
	v := &Volume{
		Group: g, Name: s.name, ID: s.id(), Kind: Kind(first.text("type")), Tags: s.values["tags"], PoolName: first.text("thin_pool"),
		Hidden: !s.has("status", "VISIBLE"), Dormant: s.has("flags", "ACTIVATION_SKIP"), segments: s.children,
	}
	for _, segment := range v.segments {
		v.Size += segment.number("extent_count") * g.ExtentBytes
		raw.Require(v.Size > 0, "LVM metadata: a volume's size")
	}
	if v.Kind == ThinPool {
		v.Pool = Pool{
			DataName: first.text("pool"), MetadataName: first.text("metadata"), ChunkBytes: first.number("chunk_size") * sectorSize,
			Discards: first.text("discards"), ErrorWhenFull: s.has("status", "ERROR_WHEN_FULL") || s.has("flags", "ERROR_WHEN_FULL"),
		}
	}
	return v
}

// Volume returns the volume with a name, or nil.
func (g *Group) Volume(name string) *Volume {
	if i := slices.IndexFunc(g.Volumes, func(v *Volume) bool { return v.Name == name }); i >= 0 {
		return g.Volumes[i]
	}
	return nil
}

func (g *Group) mustFind(name string) *Volume {
	v := g.Volume(name)
	raw.Require(v != nil, fmt.Sprintf("LVM metadata: there is no volume %q", name))
	return v
}

// Paths returns the names that the volume has below /dev.
func (v *Volume) Paths() []string {
	doubled := strings.NewReplacer("-", "--").Replace
	mapped := doubled(v.Group.Name) + "-" + doubled(v.Name)
	return []string{
		"/dev/" + v.Group.Name + "/" + v.Name, "/dev/mapper/" + mapped,
		"/dev/disk/by-id/dm-name-" + mapped, "/dev/disk/by-id/dm-uuid-LVM-" + v.Group.ID + v.ID,
	}
}

// Open returns the volume's bytes.
func (v *Volume) Open() (_ *io.SectionReader, err error) {
	defer raw.Catch(&err)
	if v.Kind == Thin {
		return v.openThin(), nil
	}
	return v.openLinear(), nil
}

func (v *Volume) openLinear() *io.SectionReader {
	g := v.Group
	var extents diskread.Extents
	for _, s := range v.segments {
		stripes := s.values["stripes"]
		if kind := s.text("type"); Kind(kind) != Linear || len(stripes) != 2 {
			raw.Fail("it is of the type %q, and only linear and thin volumes can be read", kind)
		}
		i := slices.IndexFunc(g.Physical, func(pv Physical) bool { return pv.name == stripes[0] })
		if i < 0 || g.Physical[i].Device == nil {
			raw.Fail("a part of it is on another disk")
		}
		pv := g.Physical[i]
		extents.Add(diskread.Extent{
			Offset: s.number("start_extent") * g.ExtentBytes, Length: s.number("extent_count") * g.ExtentBytes,
			Source: pv.Device, At: pv.HeaderBytes + parseNumber("stripes", stripes[1])*g.ExtentBytes,
		})
	}
	return io.NewSectionReader(extents, 0, v.Size)
}
