package unpack

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"
)

// Writer is the Sink that makes files. Nothing else may change its directory
// until Close, and the tree is not complete before then.
type Writer struct {
	root    string
	opts    Options
	matched bool
	// dirs maps a directory's name in the archive to its place on the host,
	// which is free of links. Removing a directory or a link empties it.
	dirs map[string]string
	// late holds, by place, the metadata that waits for Close: that of
	// directories, whose times, modes and default ACLs would affect or be
	// affected by their contents, and ACLs that name the tree's own users.
	late map[string]*tar.Header
	// inLayer holds the places that the current layer has written.
	inLayer map[string]bool
	buf     []byte
}

// NewWriter returns a Writer for dir, which it creates if need be.
func NewWriter(dir string, opts Options) (*Writer, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, err
	}
	return &Writer{
		root: root, opts: opts, buf: make([]byte, 256<<10),
		dirs: map[string]string{}, late: map[string]*tar.Header{}, inLayer: map[string]bool{},
	}, nil
}

// Add writes one entry, replacing what has its name.
func (w *Writer) Add(h *tar.Header, content io.Reader) error {
	if err := w.add(h, content); err != nil {
		return fmt.Errorf("entry %q: %w", h.Name, err)
	}
	return nil
}

func (w *Writer) add(h *tar.Header, content io.Reader) error {
	name, selected, err := w.opts.selectName(h.Name)
	if err != nil || !selected || name == "/" && h.Typeflag != tar.TypeDir && len(elements(w.opts.Subdir)) > 0 {
		return err
	}
	w.matched = true
	if name == "/" {
		if h.Typeflag != tar.TypeDir {
			return errors.New("the root must be a directory")
		}
		w.late[w.root] = h
		return nil
	}
	if w.opts.Whiteouts && strings.Contains(name, "/"+WhiteoutPrefix) {
		return w.whiteout(name)
	}
	parent, err := w.directory(path.Dir(name))
	if err != nil {
		return err
	}
	place := filepath.Join(parent, path.Base(name))
	w.noteInLayer(place)
	err = w.create(place, h, content)
	if errors.Is(err, fs.ErrExist) {
		err = w.replace(name, place, h, content)
	}
	return err
}

// directory returns the place of a directory, and makes it if it is missing.
func (w *Writer) directory(name string) (string, error) {
	if place, ok := w.dirs[name]; ok {
		return place, nil
	}
	place, err := securejoin.SecureJoin(w.root, name)
	if err == nil {
		err = makeParents(place)
	}
	if err != nil {
		return "", err
	}
	w.dirs[name] = place
	return place, nil
}

// makeParents is os.MkdirAll without regard to the umask.
func makeParents(place string) error {
	if info, err := os.Lstat(place); err == nil && info.IsDir() {
		return nil
	} else if err == nil {
		return fmt.Errorf("%s is not a directory", place)
	}
	if err := makeParents(filepath.Dir(place)); err != nil {
		return err
	}
	if err := os.Mkdir(place, 0o755); err != nil {
		return err
	}
	return os.Chmod(place, 0o755)
}

// create fails with fs.ErrExist, before reading content, if place is taken.
func (w *Writer) create(place string, h *tar.Header, content io.Reader) error {
	var err error
	switch h.Typeflag {
	case tar.TypeDir:
		if err = os.Mkdir(place, 0o700); err == nil {
			w.late[place] = h
		}
		return err
	case tar.TypeLink:
		return w.link(place, h.Linkname)
	case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
		err = w.writeFile(place, h, content)
	case tar.TypeSymlink:
		err = os.Symlink(h.Linkname, place)
	case tar.TypeChar:
		err = mknod(place, unix.S_IFCHR, h)
	case tar.TypeBlock:
		err = mknod(place, unix.S_IFBLK, h)
	case tar.TypeFifo:
		err = mknod(place, unix.S_IFIFO, h)
	default:
		err = fmt.Errorf("unknown entry type %q", h.Typeflag)
	}
	if err != nil {
		return err
	}
	if hasTextACL(h) {
		w.late[place] = h
		return nil
	}
	return w.setMetadata(place, h)
}

func mknod(place string, kind uint32, h *tar.Header) error {
	if uint64(h.Devmajor) >= 1<<12 || uint64(h.Devminor) >= 1<<20 {
		return fmt.Errorf("device number %d:%d is out of range", h.Devmajor, h.Devminor)
	}
	device := unix.Mkdev(uint32(h.Devmajor), uint32(h.Devminor))
	return os.NewSyscallError("mknod", unix.Mknod(place, kind|0o600, int(device)))
}

func (w *Writer) link(place, target string) error {
	name, selected, err := w.opts.selectName(target)
	if err != nil {
		return fmt.Errorf("hard link to %q: %w", target, err)
	}
	if !selected {
		return fmt.Errorf("hard link to %q, which is outside the selected directory", target)
	}
	parent, err := securejoin.SecureJoin(w.root, path.Dir(name))
	if err != nil {
		return err
	}
	source := filepath.Join(parent, path.Base(name))
	if source == place { // tar writes this for a file that was named twice
		return nil
	}
	if err := os.Link(source, place); err != nil {
		return err
	}
	if h, ok := w.late[source]; ok {
		w.late[place] = h
	}
	return nil
}

func (w *Writer) replace(name, place string, h *tar.Header, content io.Reader) error {
	old, err := os.Lstat(place)
	if err != nil {
		return err
	}
	if h.Typeflag == tar.TypeDir && old.IsDir() {
		w.late[place] = h
		return nil
	}
	// An archive's lib/ must not replace /lib -> usr/lib. A layer's must.
	if h.Typeflag == tar.TypeDir && !w.opts.Whiteouts && w.leadsToDirectory(name) {
		return nil
	}
	if old.IsDir() && w.opts.Whiteouts {
		if err := w.removeChildren(place, nil); err != nil {
			return err
		}
	}
	if err := w.remove(place, old); err != nil {
		return err
	}
	return w.create(place, h, content)
}

func (w *Writer) leadsToDirectory(name string) bool {
	place, err := securejoin.SecureJoin(w.root, name)
	if err != nil {
		return false
	}
	info, err := os.Lstat(place)
	return err == nil && info.IsDir()
}

func (w *Writer) remove(place string, old fs.FileInfo) error {
	if !old.Mode().IsRegular() {
		clear(w.dirs)
	}
	delete(w.late, place)
	return os.Remove(place)
}

// Close sets the metadata that had to wait, deepest first.
func (w *Writer) Close() error {
	if w.opts.Subdir != "" && !w.matched {
		return fmt.Errorf("the archive holds no directory %q", w.opts.Subdir)
	}
	for _, place := range slices.Backward(slices.Sorted(maps.Keys(w.late))) {
		if err := w.setMetadata(place, w.late[place]); err != nil {
			return fmt.Errorf("entry %q: %w", w.late[place].Name, err)
		}
	}
	clear(w.late)
	return nil
}
