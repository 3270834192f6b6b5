package original

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/internal/read/diskread/lvm"
	"github.com/ingot/ingot/internal/read/imagefs"
)

const spareSuffix = "_pmspare"

func (d describer) volumeWhere(is func(*imagefs.Volume) bool) *imagefs.Volume {
	if i := slices.IndexFunc(d.files.Disk.Volumes, is); i >= 0 {
		return d.files.Disk.Volumes[i]
	}
	return nil
}

// addGroup passes over a group of which nothing is mounted. Any other is made
// anew as a whole, with the same names, ids and sizes.
func (d describer) addGroup(g *lvm.Group) error {
	if d.volumeWhere(func(v *imagefs.Volume) bool {
		return v.Logical != nil && v.Logical.Group == g && len(d.files.MountsOf(v)) > 0
	}) == nil {
		return nil
	}
	group := layout.VolumeGroup{Node: layout.Node{Name: g.Name}, ID: g.ID, ExtentBytes: g.ExtentBytes, Tags: g.Tags}
	for _, pv := range g.Physical {
		if pv.Device == nil {
			return fmt.Errorf("a part of the volume group %s is on another disk", g.Name)
		}
		base := nameOf(d.volumeWhere(func(v *imagefs.Volume) bool { return v.Bytes == pv.Device }))
		group.Physical = append(group.Physical, layout.PhysicalVolume{Node: layout.Node{Name: base}, Base: base, ID: pv.ID, HeaderBytes: pv.HeaderBytes})
	}
	if i := slices.IndexFunc(g.Volumes, func(v *lvm.Volume) bool { return strings.HasSuffix(v.Name, spareSuffix) }); i >= 0 {
		group.SpareID = g.Volumes[i].ID
	}
	var thin []layout.LogicalVolume // they must follow their pools
	for _, logical := range g.Volumes {
		if logical.Hidden {
			continue
		}
		volume, err := d.describeVolume(logical, group.SpareID != "")
		if err != nil {
			return fmt.Errorf("logical volume %s/%s %w", g.Name, logical.Name, err)
		}
		if volume.Type == layout.Thin {
			thin = append(thin, volume)
		} else {
			group.Volumes = append(group.Volumes, volume)
		}
	}
	group.Volumes = append(group.Volumes, thin...)
	d.VolumeGroups = append(d.VolumeGroups, group)
	return nil
}

func (d describer) describeVolume(logical *lvm.Volume, hasSpare bool) (layout.LogicalVolume, error) {
	g := logical.Group
	volume := layout.LogicalVolume{
		Node: layout.Node{Name: logical.Name}, ID: logical.ID, Type: layout.Linear, Tags: logical.Tags,
		Size: layout.Amount{Bytes: logical.Size}, Extents: logical.Size / g.ExtentBytes,
	}
	if slices.ContainsFunc(d.VolumeGroups, func(other layout.VolumeGroup) bool { return other.Index(logical.Name) >= 0 }) {
		return volume, errors.New("has the name of a volume in another group")
	}
	if pool := logical.Pool; logical.Kind == lvm.ThinPool {
		data, metadata := g.Volume(pool.DataName), g.Volume(pool.MetadataName)
		if data == nil || metadata == nil {
			return volume, errors.New("is a damaged thin pool")
		}
		volume.Type, volume.Settings = layout.ThinPool, layout.PoolSettings{
			DataID: data.ID, MetadataID: metadata.ID, ChunkBytes: pool.ChunkBytes, MetadataBytes: metadata.Size,
			Discards: cmp.Or(pool.Discards, "ignore"), Spare: hasSpare, ErrorWhenFull: pool.ErrorWhenFull,
		}
		return volume, nil
	}
	if logical.Kind == lvm.Thin {
		volume.Type, volume.Pool = layout.Thin, logical.PoolName
	}
	switch v := d.volumeWhere(func(v *imagefs.Volume) bool { return v.Logical == logical }); {
	case v != nil && v.Swap != nil:
		d.Filesystems = append(d.Filesystems, layout.Filesystem{Node: volume.Node, Base: logical.Name, Type: layout.Swap, UUID: v.Swap.UUID, Label: v.Swap.Label})
	case v == nil || len(d.files.MountsOf(v)) == 0 && !isBlank(v):
		return volume, errors.New("is not mounted by the fstab, so what it holds would be lost")
	}
	return volume, nil
}

// isBlank reports whether a volume holds nothing but zeros.
func isBlank(v *imagefs.Volume) bool {
	if v.Problem != nil {
		return false
	}
	piece, zeros := make([]byte, 1<<20), make([]byte, 1<<20)
	for at := int64(0); ; at += int64(len(piece)) {
		n, err := v.Bytes.ReadAt(piece, at)
		if !bytes.Equal(piece[:n], zeros[:n]) || err != nil {
			return err == io.EOF && bytes.Equal(piece[:n], zeros[:n])
		}
	}
}

func liesOn(g *layout.VolumeGroup, base string) bool {
	return slices.ContainsFunc(g.Physical, func(pv layout.PhysicalVolume) bool { return pv.Base == base })
}

// chooseGrowingVolume gives a larger disk's room to the root, or to its pool.
func (d describer) chooseGrowingVolume() {
	last := diskName
	if len(d.Partitions) > 0 {
		last = d.Partitions[len(d.Partitions)-1].Name
	}
	if group, volume := d.VolumeOf(d.Root()); group != nil && liesOn(group, last) {
		d.Original.Growing = cmp.Or(volume.Pool, volume.Name)
	}
}
