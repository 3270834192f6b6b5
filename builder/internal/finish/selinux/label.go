package selinux

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/tree"
)

const (
	labelAttr = "security.selinux"
	// relabelFlag makes the node label every file and boot a second time.
	relabelFlag = "/.autorelabel"
)

// Prepare readies an image for the scan whose entries Label gets. It withdraws
// any request for a relabel, and makes the folders that the disk's writer would
// add without labels. disk is nil if no disk is made.
func Prepare(root rootfs.Root, disk *layout.Layout) error {
	if err := root.Remove(relabelFlag); err != nil || disk == nil {
		return err
	}
	for _, point := range disk.MountPoints() {
		if err := root.MkdirAll(point); err != nil {
			return err
		}
		if kind := disk.Holding(point).Type; kind != layout.Ext2 && kind != layout.Ext3 && kind != layout.Ext4 {
			continue
		}
		dir, err := root.Path(path.Join(point, "lost+found"))
		if err == nil {
			err = os.Mkdir(dir, 0o700)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// inode identifies a file. One with names in several filesystems is copied to each.
type inode struct {
	firstName  string
	filesystem *layout.Filesystem
}

// Label sets the label of each entry. As with setfiles, a file with several
// names gets that of the first name that has one.
func (p *Policy) Label(t *tree.Tree, disk *layout.Layout) error {
	inodeOf := func(e *tree.Entry) inode {
		id := inode{firstName: cmp.Or(e.HardLink, e.Path)}
		if disk != nil {
			id.filesystem = disk.Holding(e.Path)
		}
		return id
	}
	labels := make(map[inode]string, len(t.Entries))
	for i := range t.Entries {
		e := &t.Entries[i]
		if id := inodeOf(e); labels[id] == "" {
			var err error
			if labels[id], err = p.lookup(e.Path, e.Type); err != nil {
				return err
			}
		}
	}
	for i := range t.Entries {
		if label := labels[inodeOf(&t.Entries[i])]; label != "" {
			// The kernel and libselinux both store the terminator.
			t.Entries[i].SetXattr(labelAttr, []byte(label+"\x00"))
		}
	}
	return nil
}
