package inventory

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"iter"
	"os"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/host/parallel"
)

const hashBufferSize = 256 << 10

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
func ListTree(t *tree.Tree) (iter.Seq[File], error) {
	sums := make([][sha256.Size]byte, len(t.Entries))
	err := parallel.Each(len(sums), func(i int) (err error) {
		if e := &t.Entries[i]; e.Type == tree.Regular && e.HardLink == "" {
			sums[i], err = hashEntry(t, e)
		}
		return err
	})
	shareSums(t.Entries, sums)
	return func(yield func(File) bool) {
		for i := range t.Entries {
			f := describe(&t.Entries[i])
			if t.Entries[i].Type == tree.Regular {
				f.SHA256 = hex.EncodeToString(sums[i][:])
			}
			if !yield(f) {
				return
			}
		}
	}, err
}

// shareSums gives the further names of a file the sum of its first.
func shareSums(entries []tree.Entry, sums [][sha256.Size]byte) {
	further := map[string][]int{}
	for i := range entries {
		if first := entries[i].HardLink; first != "" {
			further[first] = append(further[first], i)
		}
	}
	for i := range entries {
		for _, link := range further[entries[i].Path] {
			sums[link] = sums[i]
		}
	}
}

func hashEntry(t *tree.Tree, e *tree.Entry) (sum [sha256.Size]byte, err error) {
	if e.Hashed() {
		return e.SHA256, nil
	}
	file, err := os.OpenFile(t.Source(e), os.O_RDONLY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return sum, err
	}
	defer file.Close()
	return hashStream(file)
}

var hashBuffers = sync.Pool{New: func() any { return new([hashBufferSize]byte) }}

func hashStream(r io.Reader) ([sha256.Size]byte, error) {
	buffer := hashBuffers.Get().(*[hashBufferSize]byte)
	defer hashBuffers.Put(buffer)
	hash := sha256.New()
	// The wrapper hides WriteTo, which would make a buffer for every file.
	_, err := io.CopyBuffer(hash, struct{ io.Reader }{r}, buffer[:])
	return [sha256.Size]byte(hash.Sum(nil)), err
}
