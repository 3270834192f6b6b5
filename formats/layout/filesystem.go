package layout

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/google/uuid"

	"github.com/ingot/ingot/formats/internal/filesystem/estimate"
)

const (
	rootNode          = "mkfs_root"
	defaultJournalMiB = 64
)

// kind is what planning knows about a type of filesystem.
type kind struct {
	labelBytes int
	estimate   estimate.Estimator
	// checkOptions is nil where mkfs itself judges them, or they are ignored.
	checkOptions func([]string) error
}

var kinds = map[Type]kind{
	Ext2:  {16, estimate.Ext2, nil},
	Ext3:  {16, estimate.Ext3, nil},
	Ext4:  {16, estimate.Ext4, nil},
	VFAT:  {11, estimate.FAT, nil},
	Swap:  {16, estimate.Swap, nil},
	XFS:   {12, estimate.XFS, errorOf(estimate.ReadXFSOptions)},
	Btrfs: {255, estimate.Btrfs, errorOf(estimate.BtrfsCopies)},
}

func errorOf[T any](read func([]string) (T, error)) func([]string) error {
	return func(options []string) error {
		_, err := read(options)
		return err
	}
}

var (
	fatSerial       = regexp.MustCompile(`^[0-9A-F]{4}-[0-9A-F]{4}$`)
	subvolumeOption = regexp.MustCompile(`(?:^|,)(subvol(?:id)?=[^,]*)`)
	topLevel        = regexp.MustCompile(`^(subvol=/|subvolid=[05])$`)
	fatLabel        = regexp.MustCompile("^[-A-Z0-9_!#$%&'()@^`{}~][-A-Z0-9_!#$%&'()@^`{}~ ]*$")
)

func (p *parser) readFilesystem(m *mapping) {
	fs := Filesystem{Node: m.Node, Base: m.base}
	p.claim(m, m.base, "partition", "logical volume", "local_loop")
	for _, part := range p.layout.Partitions {
		if part.Name == m.base {
			fs.Partition = part.Number
		}
	}
	label, options := m.Name, ""
	if m.Name == rootNode {
		fs.Type = typeNamed(m.text("type", cmp.Or(p.options.RootType, string(Ext4))))
		label, options = p.rootLabel(fs.Type), p.rootOptions(fs.Type)
	} else {
		fs.Type = typeNamed(m.required("type", "ext4"))
	}
	fs.Label = cmp.Or(m.text("label", ""), label)
	fs.Options = strings.Fields(m.text("opts", options))
	if fs.Type == VFAT {
		fs.Label = strings.ToUpper(fs.Label)
	}
	if (fs.Type == VFAT || fs.Type == Swap) && len(fs.Options) > 0 {
		m.warn("opts", "opts are ignored, because %s is made without mkfs", fs.Type)
	}
	p.chooseIDs(m, &fs)
	p.checkFilesystem(m, &fs)
	p.layout.Filesystems = append(p.layout.Filesystems, fs)
}

func typeNamed(name string) Type {
	if name = strings.ToLower(name); name == "fat" {
		return VFAT
	}
	return Type(name)
}

func (p *parser) rootLabel(t Type) string {
	if t == XFS {
		return cmp.Or(p.options.RootLabel, "img-rootfs")
	}
	return cmp.Or(p.options.RootLabel, "cloudimg-rootfs")
}

func (p *parser) rootOptions(t Type) string {
	options := p.options.MkfsOptions
	if t == Ext4 {
		// Many inodes and a large journal suit a filesystem that will grow.
		options = fmt.Sprintf("-i 4096 -J size=%d %s", p.options.JournalMiB, options)
	}
	if p.options.MaxOnlineResize != "" {
		options = fmt.Sprintf("-E resize=%s %s", p.options.MaxOnlineResize, options)
	}
	return options
}

func (p *parser) chooseIDs(m *mapping, fs *Filesystem) {
	fs.UUID, fs.HashSeed = p.newUUID(m), p.newUUID(m)
	given := m.text("uuid", "")
	if fs.Type == VFAT {
		fs.UUID = strings.ToUpper(fs.UUID[:4] + "-" + fs.UUID[4:8])
		if serial := strings.ToUpper(given); fatSerial.MatchString(serial) {
			fs.UUID = serial
		} else if given != "" {
			m.warn("uuid", "uuid is ignored, because a FAT serial looks like 12AB-34CD")
		}
		return
	}
	if id, err := uuid.Parse(given); err == nil {
		fs.UUID = id.String()
	} else if given != "" {
		m.fail("uuid", "%q is not a UUID; give one from uuidgen, or remove the key", given)
	}
}

func (p *parser) checkFilesystem(m *mapping, fs *Filesystem) {
	kind, known := kinds[fs.Type]
	switch {
	case fs.Type == "":
	case !known:
		m.fail("type", "unknown filesystem type %q; use one of %s", fs.Type, strings.Join(sortedKeys(kinds), ", "))
	case kind.checkOptions != nil:
		if err := kind.checkOptions(fs.Options); err != nil {
			m.fail("opts", "%v", err)
		}
	}
	switch {
	case known && len(fs.Label) > kind.labelBytes:
		m.fail("label", "label %q has %d bytes and %s keeps %d; set a shorter label", fs.Label, len(fs.Label), fs.Type, kind.labelBytes)
	case fs.Type == VFAT && !fatLabel.MatchString(fs.Label):
		m.fail("label", "FAT cannot keep the label %q; use letters, digits, - and _", fs.Label)
	}
	for _, other := range p.layout.Filesystems {
		if other.Label == fs.Label {
			m.fail("label", "%s has the label %q too, and fstab finds filesystems by label; change one", other.Name, fs.Label)
		}
		if other.UUID == fs.UUID && m.values["uuid"] != nil {
			m.fail("uuid", "%s has this uuid too; change one", other.Name)
		}
	}
}

func (p *parser) readMount(m *mapping) {
	point := m.required("mount_point", "/")
	if !p.claim(m, m.base, "mkfs") || point == "" {
		return
	}
	var fs *Filesystem
	for i := range p.layout.Filesystems {
		if p.layout.Filesystems[i].Name == m.base {
			fs = &p.layout.Filesystems[i]
		}
	}
	p.mounted[m.Name] = fs
	switch point = path.Clean(point); {
	case fs.Type == Swap && point == noMountPoint:
	case fs.Type == Swap:
		m.fail("mount_point", "swap cannot be mounted at %s; write `mount_point: none`", point)
	case !path.IsAbs(point):
		m.fail("mount_point", "mount point %q is not an absolute path; start it with /", point)
	default:
		if other := p.layout.Holding(point); other != nil && other.MountPoint == point {
			m.fail("mount_point", "%s is mounted at %s too; change one", other.Name, point)
		}
		fs.MountPoint = point
	}
}

func (p *parser) readFstab(m *mapping) {
	line := &Fstab{
		Options: cmp.Or(m.text("options", ""), "defaults"),
		Dump:    m.number("dump-freq", 0),
		Pass:    m.number("fsck-passno", 2),
	}
	if !p.claim(m, m.base, "mount") || p.mounted[m.base] == nil {
		return
	}
	fs := p.mounted[m.base]
	if fs.Type == Swap {
		line = &Fstab{Options: "sw"}
	}
	if subvolume := subvolumeOption.FindStringSubmatch(line.Options); fs.Type == Btrfs && subvolume != nil && !topLevel.MatchString(subvolume[1]) {
		m.fail("options", "btrfs is made without subvolumes, so %s could not be mounted; remove that option", subvolume[1])
	}
	fs.Fstab = line
}
