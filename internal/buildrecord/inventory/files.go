package inventory

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/host/parallel"
)

// File is one name in an image. A name that is not printable UTF-8 is quoted
// as in Go.
type File struct {
	Path string `json:"path"`
	// Type is file, directory, symlink, char, block or fifo.
	Type string `json:"type"`
	Mode string `json:"mode"` // in octal
	UID  uint32 `json:"uid"`
	GID  uint32 `json:"gid"`
	// ModTime is in seconds since 1970.
	ModTime int64 `json:"mtime"`
	Size    int64 `json:"size,omitempty"`
	// SHA256 may be missing for a file with more than 256 MiB of zeros, which
	// then has DataSHA256: a hash of its other blocks. See hashLarge.
	SHA256     string `json:"sha256,omitempty"`
	DataSHA256 string `json:"data_sha256,omitempty"`
	Target     string `json:"target,omitempty"`
	// HardLink is the first name of a file that has several, unless this is it.
	HardLink string            `json:"hard_link,omitempty"`
	Device   string            `json:"device,omitempty"` // MAJOR:MINOR
	Xattrs   map[string][]byte `json:"xattrs,omitempty"`
	// Flags are those of chattr.
	Flags uint32 `json:"flags,omitempty"`
	// Element last wrote a regular file's content, if the record knows that.
	Element string `json:"element,omitempty"`
}

// IsRegular reports whether the file has content.
func (f File) IsRegular() bool { return f.Type == typeNames[tree.Regular] }

// RawPath undoes the quoting of Path.
func (f File) RawPath() string {
	if path, err := strconv.Unquote(f.Path); err == nil {
		return path
	}
	return f.Path
}

var typeNames = map[tree.Type]string{
	tree.Regular: "file", tree.Directory: "directory", tree.Symlink: "symlink",
	tree.CharDevice: "char", tree.BlockDevice: "block", tree.FIFO: "fifo",
}

// Printable quotes a name that is not printable UTF-8.
func Printable(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// describe returns all but the hash.
func describe(e *tree.Entry) File {
	f := File{
		Path: Printable(e.Path), Type: typeNames[e.Type], Mode: fmt.Sprintf("%04o", e.Mode), UID: e.UID, GID: e.GID,
		ModTime: e.ModTime.Unix(), Size: e.Size, Target: Printable(e.Target), HardLink: Printable(e.HardLink), Flags: e.Flags,
	}
	if e.Type == tree.CharDevice || e.Type == tree.BlockDevice {
		f.Device = fmt.Sprintf("%d:%d", e.Major, e.Minor)
	}
	if len(e.Xattrs) > 0 {
		f.Xattrs = map[string][]byte{}
	}
	for _, x := range e.Xattrs {
		f.Xattrs[Printable(x.Name)] = x.Value
	}
	return f
}

// ListTree yields a tree's files one by one, which spares a large tree's list
// the memory. It hashes those whose entries have no hash, on all cores.
// elementOf names the element that wrote a path.
func ListTree(t *tree.Tree, elementOf func(path string) string) (iter.Seq[File], error) {
	var unhashed []*tree.Entry
	for i := range t.Entries {
		if e := &t.Entries[i]; e.Type == tree.Regular && e.HardLink == "" && !e.Hashed() {
			unhashed = append(unhashed, e)
		}
	}
	sums := make([]digests, len(unhashed))
	err := parallel.Each(len(sums), func(i int) (err error) {
		sums[i], err = hashEntry(t, unhashed[i])
		return err
	})
	byFirstName := map[string]digests{}
	for i, e := range unhashed {
		byFirstName[e.Path] = sums[i]
	}
	return func(yield func(File) bool) {
		for i := range t.Entries {
			e := &t.Entries[i]
			f := describe(e)
			if f.Element = elementOf(e.Path); e.Hashed() {
				digests{whole: e.SHA256[:]}.addTo(&f)
			} else {
				byFirstName[cmp.Or(e.HardLink, e.Path)].addTo(&f)
			}
			if !yield(f) {
				return
			}
		}
	}, err
}

func hashEntry(t *tree.Tree, e *tree.Entry) (digests, error) {
	file, err := os.OpenFile(t.Source(e), os.O_RDONLY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return digests{}, err
	}
	defer file.Close()
	return hashContent(hostFile{file, e.Size}, e.Size)
}
