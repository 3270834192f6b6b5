package imagefs

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

// maxListings bounds the directories whose names are remembered.
const maxListings = 1024

type directory struct {
	fs *diskread.FS
	id diskread.ID
}

// place is a file of the mounted tree.
type place struct {
	*diskread.Inode
	directory
	path string // absolute, and through no link
}

// scaffold is the directory above a mount point, where the image lacks one.
var scaffold = &diskread.FS{Inode: func(diskread.ID) *diskread.Inode {
	return &diskread.Inode{Mode: unix.S_IFDIR | 0o755, ModTime: time.Unix(0, 0), Entries: func() diskread.Entries { return nil }}
}}

func placeOf(fs *diskread.FS, id diskread.ID, path string) place {
	return place{fs.Inode(id), directory{fs, id}, path}
}

// find resolves a name as a process whose root is the image would.
func (img *Image) find(name string, followLast bool) (_ place, err error) {
	img.mu.Lock()
	defer img.mu.Unlock()
	defer raw.Catch(&err)
	root := img.Mounts[0]
	trail, rest := []place{placeOf(root.FS, root.Top, "/")}, strings.Split(name, "/")
	for followed := 0; len(rest) > 0; {
		dir, element := trail[len(trail)-1], rest[0]
		rest = rest[1:]
		switch {
		case !dir.Is(unix.S_IFDIR):
			return place{}, unix.ENOTDIR
		case element == "" || element == ".":
			continue
		case element == "..":
			trail = trail[:max(len(trail)-1, 1)]
			continue
		}
		next := img.child(dir, element)
		if !next.Is(unix.S_IFLNK) || len(rest) == 0 && !followLast {
			trail = append(trail, next)
			continue
		}
		if followed++; followed > diskread.MaxLinksFollowed {
			return place{}, unix.ELOOP
		}
		target := next.Target()
		if target[0] == '/' {
			trail = trail[:1]
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	img.refuseLoop(trail)
	return trail[len(trail)-1], nil
}

// refuseLoop keeps a damaged directory from making a walk by names endless.
func (img *Image) refuseLoop(trail []place) {
	last := trail[len(trail)-1]
	for i := len(trail) - 1; i > 0 && last.fs != scaffold; i-- {
		if _, mounted := img.mountAt(trail[i].path); mounted {
			return
		}
		raw.Require(trail[i-1].directory != last.directory, "directory: it holds itself")
	}
}

func (img *Image) child(dir place, name string) place {
	full := path.Join(dir.path, name)
	if m, mounted := img.mountAt(full); mounted {
		return placeOf(m.FS, m.Top, full)
	}
	entries := img.listing(dir)
	i, found := slices.BinarySearchFunc(entries, name, func(e diskread.Entry, name string) int { return strings.Compare(e.Name, name) })
	if !found && dir.fs.Type == "vfat" {
		i = slices.IndexFunc(entries, func(e diskread.Entry) bool { return strings.EqualFold(e.Name, name) })
		found = i >= 0
	}
	if found {
		return placeOf(dir.fs, entries[i].ID, full)
	}
	if !slices.Contains(img.namesOfMounts(dir), name) {
		raw.Check(unix.ENOENT)
	}
	return placeOf(scaffold, diskread.ID{}, full)
}

func (img *Image) listing(dir place) diskread.Entries {
	entries, known := img.listings[dir.directory]
	if !known {
		if len(img.listings) >= maxListings {
			clear(img.listings)
		}
		entries = dir.SortedEntries()
		img.listings[dir.directory] = entries
	}
	return entries
}

// namesOfMounts returns the names in dir that lead to a mount point.
func (img *Image) namesOfMounts(dir place) (names []string) {
	for _, m := range img.Mounts[1:] {
		if rest, below := strings.CutPrefix(m.Point, strings.TrimSuffix(dir.path, "/")+"/"); below {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	return names
}

func (img *Image) readDir(dir place) (list []fs.DirEntry, err error) {
	img.mu.Lock()
	defer img.mu.Unlock()
	defer raw.Catch(&err)
	names := img.namesOfMounts(dir)
	for _, e := range img.listing(dir) {
		names = append(names, e.Name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		list = append(list, fs.FileInfoToDirEntry(img.child(dir, name).info(name)))
	}
	return list, nil
}
