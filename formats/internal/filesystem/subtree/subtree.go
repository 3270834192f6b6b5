// Package subtree divides a tree among the filesystems mounted in it.
//
// Split divides the entries and touches nothing. Detach then moves the
// directories to match, for tools that copy a whole directory.
package subtree

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ingot/ingot/formats/tree"
)

// Split returns the tree of each mount point, with paths from that point. A
// mount point is also an empty directory of its parent, and is added if the
// tree lacks it. A file with names in several filesystems is in each of them.
func Split(t *tree.Tree, mountPoints []string) (map[string]*tree.Tree, error) {
	entries := t.Entries
	parts := map[string]*tree.Tree{}
	for _, point := range mountPoints {
		var err error
		if entries, err = withDirectory(entries, point); err != nil {
			return nil, fmt.Errorf("cannot mount a filesystem at %s: %w", point, err)
		}
		parts[point] = &tree.Tree{Dir: filepath.Join(t.Dir, point)}
	}
	type link struct{ point, first string }
	renamed := map[link]string{}
	add := func(point string, e tree.Entry) {
		e.Path = relative(point, e.Path)
		if first := e.HardLink; first != "" && holder(parts, first) == point {
			e.HardLink = relative(point, first)
		} else if first != "" {
			if e.HardLink = renamed[link{point, first}]; e.HardLink == "" {
				renamed[link{point, first}] = e.Path
			}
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

func holder(parts map[string]*tree.Tree, name string) string {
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
func withDirectory(entries []tree.Entry, name string) ([]tree.Entry, error) {
	if name != "/" {
		var err error
		if entries, err = withDirectory(entries, path.Dir(name)); err != nil {
			return nil, err
		}
	}
	i, found := slices.BinarySearchFunc(entries, name, func(e tree.Entry, name string) int {
		return slices.Compare(strings.Split(e.Path, "/"), strings.Split(name, "/"))
	})
	if found && entries[i].Type != tree.Directory {
		return nil, fmt.Errorf("%s is not a directory in the image; choose a mount point that is neither a file nor behind a link", name)
	}
	if found {
		return entries, nil
	}
	added := tree.Entry{Path: name, Type: tree.Directory, Mode: 0o755, ModTime: time.Unix(0, 0)}
	if len(entries) > 0 {
		added.ModTime = entries[0].ModTime
	}
	return slices.Concat(entries[:i], []tree.Entry{added}, entries[i:]), nil
}

// Detach moves each mounted directory into scratch, and leaves every part's
// directory holding its entries and nothing else.
func Detach(parts map[string]*tree.Tree, scratch string) error {
	// Parents go first, so that no path is used before its links are known.
	points := slices.Sorted(maps.Keys(parts))
	for _, point := range points {
		if err := prune(parts, point); err != nil {
			return err
		}
	}
	for i, point := range slices.Backward(points[1:]) {
		part, moved := parts[point], filepath.Join(scratch, "mount"+strconv.Itoa(i))
		if err := os.Rename(part.Dir, moved); err != nil {
			return err
		}
		if err := os.Mkdir(part.Dir, 0o755); err != nil {
			return err
		}
		part.Dir = moved
	}
	return nil
}

// prune removes what no entry lists, such as sockets, and makes the
// directories that Split added.
func prune(parts map[string]*tree.Tree, point string) error {
	part := parts[point]
	listed := make(map[string]bool, len(part.Entries))
	for _, e := range part.Entries {
		listed[e.Path] = true
	}
	for _, e := range part.Entries {
		if e.Type != tree.Directory {
			continue
		}
		dir := part.Source(&e)
		if err := ensureDirectory(dir); err != nil {
			return err
		}
		if e.Path != "/" && parts[path.Join(point, e.Path)] != nil {
			continue
		}
		children, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, child := range children {
			if listed[path.Join(e.Path, child.Name())] {
				continue
			}
			if err := os.RemoveAll(filepath.Join(dir, child.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

func ensureDirectory(dir string) error {
	info, err := os.Lstat(dir)
	if os.IsNotExist(err) {
		return os.Mkdir(dir, 0o755)
	}
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is listed as a directory and is not one", dir)
	}
	return err
}
