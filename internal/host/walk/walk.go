// Package walk looks at every file below a directory, on all cores.
package walk

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// Look returns what is to be kept of a file, or nil. Its path starts with a
// slash, which stands for the directory. It is called from several goroutines.
type Look[T any] func(path string, stat *unix.Stat_t) (*T, error)

// Tree returns what look has kept, depth first and with names in byte order. It
// follows no link, and leaves out sockets and whatever skip, which may be nil, picks.
func Tree[T any](dir string, skip func(path string) bool, look Look[T]) ([]*T, error) {
	w := &walker[T]{skip: skip, look: look}
	w.folders.SetLimit(runtime.GOMAXPROCS(0))
	var top found[T]
	w.folders.Go(func() error { return w.visit(unix.AT_FDCWD, dir, "/", &top, new(unix.Stat_t)) })
	if err := w.folders.Wait(); err != nil {
		return nil, err
	}
	return top.flatten(make([]*T, 0, w.kept.Load())), nil
}

// found keeps the order, whichever goroutine comes first.
type found[T any] struct {
	kept     *T
	children []found[T]
}

func (f *found[T]) flatten(list []*T) []*T {
	if f.kept != nil {
		list = append(list, f.kept)
	}
	for i := range f.children {
		list = f.children[i].flatten(list)
	}
	return list
}

type walker[T any] struct {
	skip    func(path string) bool
	look    Look[T]
	folders errgroup.Group
	kept    atomic.Int64
}

func (w *walker[T]) visit(parentFD int, name, path string, into *found[T], stat *unix.Stat_t) (err error) {
	if w.skip != nil && w.skip(path) {
		return nil
	}
	if err := unix.Fstatat(parentFD, name, stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return &os.PathError{Op: "stat", Path: path, Err: err}
	}
	kind := stat.Mode & unix.S_IFMT
	if kind == unix.S_IFSOCK {
		return nil
	}
	if into.kept, err = w.look(path, stat); into.kept != nil {
		w.kept.Add(1)
	}
	if err != nil || kind != unix.S_IFDIR {
		return err
	}
	fd, err := unix.Openat(parentFD, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: path, Err: err}
	}
	enter := func() error { return w.visitChildren(fd, path, into) }
	if w.folders.TryGo(enter) {
		return nil
	}
	return enter()
}

func (w *walker[T]) visitChildren(fd int, path string, into *found[T]) error {
	defer unix.Close(fd)
	names, err := list(fd)
	if err != nil {
		return &os.PathError{Op: "list", Path: path, Err: err}
	}
	into.children = make([]found[T], len(names))
	prefix, stat := strings.TrimSuffix(path, "/")+"/", new(unix.Stat_t)
	for i, name := range names {
		if err := w.visit(fd, name, prefix+name, &into.children[i], stat); err != nil {
			return err
		}
	}
	return nil
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func list(fd int) (names []string, err error) {
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	for {
		n, err := unix.ReadDirent(fd, buffer[:])
		if n <= 0 {
			slices.Sort(names)
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}
