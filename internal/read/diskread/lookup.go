package diskread

import (
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/read/diskread/raw"
)

// MaxLinksFollowed is the kernel's MAXSYMLINKS.
const MaxLinksFollowed = 40

// Lookup finds a path as a process whose root is top would. The error for a
// missing name is fs.ErrNotExist.
func (f *FS) Lookup(top ID, name string) (id ID, err error) {
	defer raw.Catch(&err)
	trail, rest := []ID{top}, strings.Split(name, "/")
	for followed := 0; len(rest) > 0; {
		element := rest[0]
		rest = rest[1:]
		switch element {
		case "", ".":
			continue
		case "..":
			trail = trail[:max(len(trail)-1, 1)]
			continue
		}
		child := f.child(trail[len(trail)-1], element)
		n := f.Inode(child)
		if !n.Is(unix.S_IFLNK) {
			trail = append(trail, child)
			continue
		}
		if followed++; followed > MaxLinksFollowed {
			return ID{}, unix.ELOOP
		}
		target := n.Target()
		if target[0] == '/' {
			trail = trail[:1]
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return trail[len(trail)-1], nil
}

func (f *FS) child(dir ID, name string) ID {
	var entries Entries
	if n := f.Inode(dir); n.Is(unix.S_IFDIR) {
		entries = n.Entries()
	}
	i := slices.IndexFunc(entries, func(e Entry) bool { return e.Name == name })
	if i < 0 {
		raw.Check(fs.ErrNotExist)
	}
	return entries[i].ID
}

// ReadFile returns the content of a small file below top.
func (f *FS) ReadFile(top ID, name string) (data []byte, err error) {
	id, err := f.Lookup(top, name)
	if err != nil {
		return nil, err
	}
	defer raw.Catch(&err)
	n := f.Inode(id)
	if !n.Is(unix.S_IFREG) {
		raw.Fail("%s is not a regular file", name)
	}
	return n.Extents().Read(0, n.Size), nil
}
