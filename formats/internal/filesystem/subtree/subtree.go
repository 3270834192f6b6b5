// Package subtree divides a tree among the filesystems mounted in it.
package subtree

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ingot/ingot/formats/tree"
)

// Split returns the tree of each mount point, with paths from that point. A
// mount point is also an empty directory of its parent, and is added if the
// tree lacks it. A file with names in several filesystems is in each of them.
// A tree that is not divided shares its entries with the result.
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
	if root := parts["/"]; root != nil && len(parts) == 1 {
		root.Entries = entries
		return parts, nil
	}
	// Counting first spares a large tree the copies of a growing list.
	counts := map[string]int{}
	for i := range entries {
		counts[holder(parts, entries[i].Path)]++
	}
	for point, part := range parts {
		part.Entries = make([]tree.Entry, 0, counts[point]+len(parts))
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
