package publish

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// folderSuffix follows the name of the images in that of their attachments' folder.
const folderSuffix = ".d"

// retirement moves one older build aside: its images NAME.TYPE, their sidecars
// and what describes them in NAME.d all get the same stamp after NAME.
type retirement struct {
	Policy
	name  string // the images' path without an extension
	stamp string // empty if nothing is kept
}

// retirement takes the first free second, so that names keep their pattern and
// their order.
func (p Policy) retirement(images []Image) retirement {
	r := retirement{Policy: p}
	if p.Overwrite || !slices.ContainsFunc(images, func(i Image) bool { return exists(i.Draft.path) }) {
		return r
	}
	r.name = strings.TrimSuffix(images[0].Draft.path, filepath.Ext(images[0].Draft.path))
	taken := func(i Image) bool {
		return exists(r.dated(i.Draft.path)) || slices.ContainsFunc(p.Suffixes, func(s string) bool { return exists(r.dated(i.Draft.path + s)) })
	}
	for moment := p.Now; ; moment = moment.Add(time.Second) {
		if r.stamp = moment.Format(stampLayout); !exists(r.name+r.stamp+folderSuffix) && !slices.ContainsFunc(images, taken) {
			return r
		}
	}
}

// dated takes a path that starts with the name.
func (r retirement) dated(path string) string {
	return r.name + r.stamp + strings.TrimPrefix(path, r.name)
}

// retireAttachment clears path. Only single files move, since the folder may
// hold files that this build's hooks have written.
func (r retirement) retireAttachment(path string) error {
	if !exists(path) {
		return nil
	}
	below, inFolder := pathBelow(r.name+folderSuffix, path)
	if r.stamp == "" || !inFolder {
		return os.Remove(path)
	}
	dated := filepath.Join(r.name+r.stamp+folderSuffix, below)
	if err := os.MkdirAll(filepath.Dir(dated), 0o777); err != nil {
		return err
	}
	// If the folder is a link to another filesystem, the new build matters more.
	if err := os.Rename(path, dated); !errors.Is(err, unix.EXDEV) {
		return err
	}
	return os.Remove(path)
}

// pathBelow compares folders by identity, since links may lead to them.
func pathBelow(folder, path string) (string, bool) {
	wanted, err := os.Stat(folder)
	for dir := filepath.Dir(path); err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, wanted) {
			below, err := filepath.Rel(dir, path)
			return below, err == nil
		}
	}
	return "", false
}

// retireImage prepares for path to be replaced: an older image gets a dated
// name, and no sidecar stays.
func (r retirement) retireImage(path string) error {
	if r.stamp == "" || !exists(path) {
		return r.eachSidecar(func(suffix string) error { return os.Remove(path + suffix) })
	}
	dated := r.dated(path)
	// A link keeps the older image in place for readers until it is replaced.
	linked := os.Link(path, dated) == nil
	err := r.eachSidecar(func(suffix string) error { return r.moveSidecar(path+suffix, dated+suffix, filepath.Ext(path)) })
	if err == nil && !linked {
		err = os.Rename(path, dated)
	}
	if err == nil {
		r.Renamed(dated)
	}
	return err
}

// moveSidecar also puts the stamp in the file name that ends a checksum's line.
func (r retirement) moveSidecar(from, to, extension string) error {
	content, err := os.ReadFile(from)
	line, namesImage := bytes.CutSuffix(content, []byte(extension+"\n"))
	if err != nil || !namesImage {
		return os.Rename(from, to)
	}
	draft, err := Create(to)
	if err != nil {
		return err
	}
	defer draft.Discard()
	if _, err := draft.File.WriteString(string(line) + r.stamp + extension + "\n"); err != nil {
		return err
	}
	if err := draft.place(); err != nil {
		return err
	}
	return os.Remove(from)
}

func (r retirement) eachSidecar(act func(suffix string) error) error {
	for _, suffix := range r.Suffixes {
		if err := act(suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
