package describe

import (
	"cmp"
	"fmt"

	"github.com/ingot/ingot/formats/layout"
)

// OfLayout describes a disk. imageBytes is --image-size, or 0.
func OfLayout(l *layout.Layout, imageBytes int64) Layout {
	content := map[string]Volume{}
	for _, fs := range l.Filesystems {
		content[fs.Base] = Volume{Content: string(fs.Type), Label: fs.Label, MountPoint: fs.MountPoint}
	}
	for _, group := range l.VolumeGroups {
		for _, physical := range group.Physical {
			content[physical.Base] = Volume{Content: "LVM", Label: group.Name}
		}
	}
	described := Layout{Source: l.Source, Table: cmp.Or(string(l.Table), "none"), Bytes: cmp.Or(l.FixedBytes, imageBytes)}
	add := func(name, kind, size, otherwise string) {
		v := content[name]
		v.Name, v.Kind, v.Size, v.Content = name, kind, size, cmp.Or(v.Content, otherwise)
		described.Volumes = append(described.Volumes, v)
	}
	if l.Table == layout.NoTable {
		add(l.Disk.Name, "disk", "100%", "")
	}
	for _, partition := range l.Partitions {
		role := ""
		if partition.IsBIOSBoot() {
			role = "BIOS boot"
		}
		add(partition.Name, "partition", amount(partition.Size), role)
	}
	for _, group := range l.VolumeGroups {
		for _, volume := range group.Volumes {
			size := amount(volume.Size) + volume.PercentOf
			if volume.Extents > 0 {
				size = fmt.Sprint(volume.Extents, " extents")
			}
			add(volume.Name, "volume", size, string(volume.Type))
		}
	}
	return described
}

func amount(a layout.Amount) string {
	if a.Percent != 0 {
		return fmt.Sprint(a.Percent, "%")
	}
	return Size(a.Bytes)
}
