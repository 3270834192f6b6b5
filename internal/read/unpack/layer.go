package unpack

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"
)

// The names with which a layer hides a file, or all in a directory.
const (
	WhiteoutPrefix = ".wh."
	OpaqueMarker   = ".wh..wh..opq"
)

// Layer applies the next OCI layer. The Writer needs Options.Whiteouts.
func (w *Writer) Layer(r io.Reader) error {
	clear(w.inLayer)
	// Some builders leave out the end marker. A layer's digest shows it whole.
	if err := readTar(r, w); !errors.Is(err, errNoEndMarker) {
		return err
	}
	return nil
}

func (w *Writer) noteInLayer(place string) {
	for ; w.opts.Whiteouts && place != w.root && !w.inLayer[place]; place = filepath.Dir(place) {
		w.inLayer[place] = true
	}
}

// whiteout hides files of lower layers, never those of its own, wherever in
// the layer it stands.
func (w *Writer) whiteout(name string) error {
	dir, base := path.Split(name)
	if strings.Contains(dir, "/"+WhiteoutPrefix) { // AUFS's own bookkeeping
		return nil
	}
	parent, err := securejoin.SecureJoin(w.root, dir)
	if err != nil {
		return err
	}
	switch hidden := strings.TrimPrefix(base, WhiteoutPrefix); {
	case base == OpaqueMarker:
		if parent, err = w.directory(path.Clean(dir)); err != nil {
			return err
		}
		w.noteInLayer(parent)
		return w.removeChildren(parent, w.inLayer)
	case hidden == "" || hidden == "." || hidden == "..":
		return errors.New("the whiteout names no file")
	default:
		return w.removeTree(filepath.Join(parent, hidden), w.inLayer)
	}
}

func (w *Writer) removeTree(place string, keep map[string]bool) error {
	old, err := os.Lstat(place)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
		return nil
	}
	if err == nil && old.IsDir() {
		err = w.removeChildren(place, keep)
	}
	if err != nil || keep[place] {
		return err
	}
	return w.remove(place, old)
}

func (w *Writer) removeChildren(dir string, keep map[string]bool) error {
	children, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := w.removeTree(filepath.Join(dir, child.Name()), keep); err != nil {
			return err
		}
	}
	return nil
}
