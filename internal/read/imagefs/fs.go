package imagefs

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/read/diskread/raw"
)

var _ interface {
	fs.StatFS
	fs.ReadLinkFS
} = (*Image)(nil)

// use calls act with the file of a name. Unlike fs.ValidPath it takes names
// that are not UTF-8, since images have them.
func use[T any](img *Image, op, name string, followLast bool, act func(place) T) (result T, err error) {
	defer func() {
		if err != nil {
			err = &fs.PathError{Op: op, Path: name, Err: err}
		}
	}()
	if !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
		return result, fs.ErrInvalid
	}
	found, err := img.find(name, followLast)
	if err != nil {
		return result, err
	}
	img.mu.Lock()
	defer img.mu.Unlock()
	defer raw.Catch(&err)
	return act(found), nil
}

// Open opens a regular file, which is an io.ReaderAt and an io.Seeker too, or
// a directory. Devices, pipes and sockets open, but cannot be read.
func (img *Image) Open(name string) (fs.File, error) {
	return use(img, "open", name, true, func(p place) fs.File {
		opened := handle{name, p.info(name)}
		switch {
		case p.Is(unix.S_IFDIR):
			return &openDir{unreadable: unreadable{opened, unix.EISDIR}, img: img, place: p}
		case p.Is(unix.S_IFREG):
			return openFile{io.NewSectionReader(p.Content(), 0, p.Size), opened}
		}
		return unreadable{opened, errSpecial}
	})
}

// Stat describes a file. The result's Sys is a *tar.Header.
func (img *Image) Stat(name string) (fs.FileInfo, error) {
	return use(img, "stat", name, true, func(p place) fs.FileInfo { return p.info(name) })
}

// Lstat is Stat, but does not follow a link at the end of the name.
func (img *Image) Lstat(name string) (fs.FileInfo, error) {
	return use(img, "lstat", name, false, func(p place) fs.FileInfo { return p.info(name) })
}

// ReadLink returns the target of a symbolic link.
func (img *Image) ReadLink(name string) (string, error) {
	return use(img, "readlink", name, false, func(p place) string {
		if !p.Is(unix.S_IFLNK) {
			raw.Check(fs.ErrInvalid)
		}
		return p.Target()
	})
}

// RealPath returns the absolute path, through no link, that a name leads to.
func (img *Image) RealPath(name string) (string, error) {
	found, err := img.find(name, true)
	return found.path, err
}

func (p place) info(name string) fs.FileInfo {
	h := p.Header(name)
	switch {
	case p.Is(unix.S_IFREG):
		h.Size = p.Size
	case p.Is(unix.S_IFLNK):
		h.Size, h.Linkname = p.Size, p.Target()
	case p.Is(unix.S_IFSOCK):
		// This is how FileInfo learns of a socket.
		h.Typeflag, h.Mode = tar.TypeReg, p.Mode
	}
	return h.FileInfo()
}

type handle struct {
	name string
	info fs.FileInfo
}

func (h handle) Stat() (fs.FileInfo, error) { return h.info, nil }
func (handle) Close() error                 { return nil }

type openFile struct {
	*io.SectionReader
	handle
}

var errSpecial = errors.New("it is a device, a pipe or a socket")

type unreadable struct {
	handle
	reason error
}

func (u unreadable) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: u.name, Err: u.reason}
}

type openDir struct {
	unreadable
	img    *Image
	place  place
	listed bool
	rest   []fs.DirEntry
}

func (d *openDir) ReadDir(count int) (list []fs.DirEntry, err error) {
	if !d.listed {
		if d.rest, err = d.img.readDir(d.place); err != nil {
			return nil, &fs.PathError{Op: "readdir", Path: d.name, Err: err}
		}
		d.listed = true
	}
	if count > 0 && len(d.rest) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(d.rest) {
		count = len(d.rest)
	}
	list, d.rest = d.rest[:count:count], d.rest[count:]
	return list, nil
}
