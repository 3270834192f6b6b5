// Package layout is a disk's plan as plain data: its partition table, volume
// groups and filesystems, read from diskimage-builder's block device YAML.
//
// Parse chooses every id, so hooks can be told them before a disk exists. Size
// chooses how large the disk is, and Place turns that size into byte ranges.
// Nothing here touches a disk, and a Layout survives encoding as JSON or gob.
package layout

import (
	"fmt"
	"slices"
	"strings"
)

// Fallback is the layout used when nothing names another: no partition table
// and one filesystem.
const Fallback = `- local_loop:
    name: image0
    mkfs:
      name: mkfs_root
      mount:
        mount_point: /
        fstab:
          options: defaults
          fsck-passno: 1
`

// Table is a kind of partition table.
type Table string

// The kinds of table, spelt as the YAML's label key spells them.
const (
	NoTable Table = ""
	MBR     Table = "mbr"
	GPT     Table = "gpt"
)

// Type is a kind of filesystem.
type Type string

// The kinds of filesystem, spelt as fstab and blkid spell them.
const (
	Ext2  Type = "ext2"
	Ext3  Type = "ext3"
	Ext4  Type = "ext4"
	VFAT  Type = "vfat"
	Swap  Type = "swap"
	XFS   Type = "xfs"
	Btrfs Type = "btrfs"
)

// Layout describes one disk.
type Layout struct {
	Source     string // where the YAML came from, for messages
	Disk       Node
	SectorSize int64
	FixedBytes int64 // the size key of local_loop, or 0
	// JournalBytes is what upstream adds to a computed size for an ext4 root.
	JournalBytes int64

	Table  Table
	DiskID string // as blkid prints PTUUID; empty without a table
	Align  int64  // partitions start at multiples of this

	Partitions   []Partition // in disk order
	VolumeGroups []VolumeGroup
	Filesystems  []Filesystem // in the YAML's order

	// Original is nil for a new disk, and so for whatever Parse returns.
	Original *Original

	Warnings []string
}

// Node names a part of the YAML.
type Node struct {
	Name string
	Line int
}

// Partition is one entry of the table.
type Partition struct {
	Node
	Number  int // as Linux counts: from 1, and logical partitions from 5
	Size    Amount
	Boot    bool
	Logical bool
	MBRType byte
	GPTType string // an upper-case GUID
	UUID    string // as blkid prints PARTUUID
}

// Amount is a size in bytes or, when Percent is not 0, a share of other space.
type Amount struct {
	Bytes   int64
	Percent float64
}

// Filesystem is one mkfs node with its mount and fstab nodes.
type Filesystem struct {
	Node
	Base       string // the name of the disk, partition or volume that holds it
	Partition  int    // that partition's number, or 0
	Type       Type
	Label      string
	UUID       string   // as blkid prints it
	HashSeed   string   // a second UUID, which seeds ext's directory hashes
	Options    []string // arguments for mkfs
	MountPoint string   // empty for swap and for what is not mounted
	Fstab      *Fstab   // nil when fstab has no line for it
}

// Fstab is the last three fields of an fstab line.
type Fstab struct {
	Options    string
	Dump, Pass int
}

// Root returns the filesystem mounted at /. Every parsed layout has one.
func (l *Layout) Root() *Filesystem { return l.Holding("/") }

// Holding returns the filesystem that holds a clean, absolute path of the
// image. A mount point is held by the filesystem mounted on it.
func (l *Layout) Holding(path string) *Filesystem {
	var deepest *Filesystem
	for i := range l.Filesystems {
		fs := &l.Filesystems[i]
		if fs.contains(path) && (deepest == nil || len(fs.MountPoint) > len(deepest.MountPoint)) {
			deepest = fs
		}
	}
	return deepest
}

func (fs *Filesystem) contains(path string) bool {
	rest, found := strings.CutPrefix(path, fs.MountPoint)
	return found && fs.MountPoint != "" && (fs.MountPoint == "/" || rest == "" || rest[0] == '/')
}

// MountPoints lists the mount points, parents first. Swap has none.
func (l *Layout) MountPoints() []string {
	var points []string
	for _, fs := range l.Filesystems {
		if fs.MountPoint != "" {
			points = append(points, fs.MountPoint)
		}
	}
	slices.Sort(points)
	return points
}

// fstabField escapes what would end a field, as fstab(5) asks.
var fstabField = strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`)

// Fstab returns the content of /etc/fstab, sorted by mount point.
func (l *Layout) Fstab() string {
	listed := slices.DeleteFunc(slices.Clone(l.Filesystems), func(fs Filesystem) bool { return fs.Fstab == nil })
	for i := range listed {
		if listed[i].Type == Swap {
			listed[i].MountPoint = noMountPoint
		}
	}
	slices.SortStableFunc(listed, func(a, b Filesystem) int { return strings.Compare(a.MountPoint, b.MountPoint) })
	var text strings.Builder
	for _, fs := range listed {
		fmt.Fprintf(&text, "LABEL=%s %s %s %s %d %d\n", fstabField.Replace(fs.Label), fstabField.Replace(fs.MountPoint),
			fs.Type, fstabField.Replace(fs.Fstab.Options), fs.Fstab.Dump, fs.Fstab.Pass)
	}
	return text.String()
}

// noMountPoint is the mount point of swap in the YAML and in fstab.
const noMountPoint = "none"
