// Package subtree divides a tree among the filesystems mounted in it.
package subtree

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/tree"
)

// Part is the files of one filesystem, with paths from its mount point. Entries
// that need no change are the tree's own.
type Part struct {
	Dir, MountPoint string
	Entries         []*tree.Entry
}

// Source returns the file that holds an entry's content.
func (p *Part) Source(e *tree.Entry) string { return filepath.Join(p.Dir, e.Path) }

// ImagePath returns an entry's path as the booted image sees it.
func (p *Part) ImagePath(e *tree.Entry) string { return path.Join("/", p.MountPoint, e.Path) }

// Explain names the file that an error is about.
func (p *Part) Explain(e *tree.Entry, err error) error {
	return fmt.Errorf("%q: %w", p.ImagePath(e), err)
}

// Open opens the content of a regular file, if it still has its entry's size.
func (p *Part) Open(e *tree.Entry) (*os.File, error) {
	name := p.Source(e)
	// os.Open would spend four more system calls on offering the file to epoll.
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: name, Err: err}
	}
	file := os.NewFile(uintptr(fd), name)
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil && size != e.Size {
		err = fmt.Errorf("it was listed with %d bytes and now has %d", e.Size, size)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// Split returns the part of each mount point. A mount point is also an empty
// directory of its parent, and is added if the tree lacks it. A file with names
// in several filesystems is in each of them.
func Split(t *tree.Tree, mountPoints []string) (map[string]*Part, error) {
	entries := make([]*tree.Entry, len(t.Entries))
	for i := range entries {
		entries[i] = &t.Entries[i]
	}
	parts := map[string]*Part{}
	for _, point := range mountPoints {
		var err error
		if entries, err = withDirectory(entries, point); err != nil {
			return nil, fmt.Errorf("cannot mount a filesystem at %s: %w", point, err)
		}
		parts[point] = &Part{Dir: filepath.Join(t.Dir, point), MountPoint: point}
	}
	type link struct{ point, first string }
	renamed := map[link]string{}
	add := func(point string, e *tree.Entry) {
		name, first := relative(point, e.Path), e.HardLink
		if first != "" && holder(parts, first) == point {
			first = relative(point, first)
		} else if first != "" {
			if first = renamed[link{point, e.HardLink}]; first == "" {
				renamed[link{point, e.HardLink}] = name
			}
		}
		if name != e.Path || first != e.HardLink {
			e = new(*e)
			e.Path, e.HardLink = name, first
		}
		parts[point].Entries = append(parts[point].Entries, e)
	}
	for _, e := range entries {
		point := holder(parts, e.Path)
		add(point, e)
		if point == e.Path && point != "/" {
			add(holder(parts, path.Dir(point)), e)
		}
	}
	return parts, nil
}

func holder(parts map[string]*Part, name string) string {
	for name != "/" && parts[name] == nil {
		name = name[:max(strings.LastIndexByte(name, '/'), 1)]
	}
	return name
}

func relative(point, name string) string {
	switch point {
	case "/":
		return name
	case name:
		return "/"
	}
	return name[len(point):]
}

// withDirectory returns entries that include a directory and its parents.
func withDirectory(entries []*tree.Entry, name string) ([]*tree.Entry, error) {
	if name != "/" {
		var err error
		if entries, err = withDirectory(entries, path.Dir(name)); err != nil {
			return nil, err
		}
	}
	i, found := slices.BinarySearchFunc(entries, name, func(e *tree.Entry, name string) int {
		return slices.Compare(strings.Split(e.Path, "/"), strings.Split(name, "/"))
	})
	if found && entries[i].Type != tree.Directory {
		return nil, fmt.Errorf("%s is not a directory in the image; choose a mount point that is neither a file nor behind a link", name)
	}
	if found {
		return entries, nil
	}
	added := &tree.Entry{Path: name, Type: tree.Directory, Mode: 0o755, ModTime: time.Unix(0, 0)}
	if len(entries) > 0 {
		added.ModTime = entries[0].ModTime
	}
	return slices.Insert(entries, i, added), nil
}
