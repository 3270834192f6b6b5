// Package unpacktest lets tests compare trees, whether they are a directory
// or a stream of entries, and make the known tree that they start from.
package unpacktest

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/read/unpack"
)

// File is all that a tree must keep of one name.
type File struct {
	Type         byte
	Mode         int64
	UID, GID     int
	Seconds      int64
	Nanos        int
	Major, Minor int64
	Link         string // a link's target, or the first name of a hard link
	Content      string // length and hash
	Xattrs       string
}

// Listing maps absolute names to files. It is an unpack.Sink.
type Listing map[string]File

// Add records an entry.
func (l Listing) Add(h *tar.Header, content io.Reader) error {
	f := File{
		Type: h.Typeflag, Mode: h.Mode & 0o7777, UID: h.Uid, GID: h.Gid, Link: h.Linkname,
		Seconds: h.ModTime.Unix(), Nanos: h.ModTime.Nanosecond(), Major: h.Devmajor, Minor: h.Devminor,
	}
	for _, key := range slices.Sorted(maps.Keys(h.PAXRecords)) {
		if name, ok := strings.CutPrefix(key, unpack.XattrPrefix); ok && name != "security.selinux" {
			f.Xattrs += fmt.Sprintf("%s=%.4x ", name, sha256.Sum256([]byte(h.PAXRecords[key])))
		}
	}
	if h.Typeflag == tar.TypeReg {
		sum := sha256.New()
		n, err := io.Copy(sum, content)
		if err != nil {
			return err
		}
		f.Content = fmt.Sprintf("%d:%.8x", n, sum.Sum(nil))
	}
	l[path.Join("/", h.Name)] = f
	return nil
}

// Scan lists a directory as the kernel shows it, without lost+found.
func Scan(t testing.TB, dir string) Listing {
	t.Helper()
	l, firstNames := Listing{}, map[[2]uint64]string{}
	Must(t, filepath.WalkDir(dir, func(place string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if d.Name() == "lost+found" {
			return fs.SkipDir
		}
		var st unix.Stat_t
		Must(t, unix.Lstat(place, &st))
		h := scanHeader(t, place, d)
		h.Name = path.Join("/", strings.TrimPrefix(place, dir))
		if first, ok := firstNames[[2]uint64{st.Dev, st.Ino}]; ok && !d.IsDir() {
			h.Typeflag, h.Linkname = tar.TypeLink, first
		} else {
			firstNames[[2]uint64{st.Dev, st.Ino}] = h.Name
		}
		if h.Typeflag != tar.TypeReg {
			return l.Add(h, nil)
		}
		file, err := os.Open(place)
		Must(t, err)
		defer file.Close()
		return l.Add(h, file)
	}))
	return l
}

func scanHeader(t testing.TB, place string, d fs.DirEntry) *tar.Header {
	info, err := d.Info()
	Must(t, err)
	target, _ := os.Readlink(place)
	h, err := tar.FileInfoHeader(info, target)
	Must(t, err)
	h.PAXRecords = map[string]string{}
	buf := make([]byte, 64<<10)
	n, err := unix.Llistxattr(place, buf)
	Must(t, err)
	for name := range strings.SplitSeq(string(buf[:n]), "\x00") {
		if name != "" && !strings.HasPrefix(name, "btrfs.") && !strings.HasPrefix(name, "trusted.SGI_") {
			n, err := unix.Lgetxattr(place, name, buf)
			Must(t, err)
			h.PAXRecords[unpack.XattrPrefix+name] = string(buf[:n])
		}
	}
	return h
}

// Blur erases from a file what a tool under test is known not to store.
type Blur func(name string, f *File)

// WholeSeconds is the Blur for tools that drop fractions of a second.
func WholeSeconds(_ string, f *File) { f.Nanos = 0 }

// AnyRoot is the Blur for tools that set the root's metadata themselves.
func AnyRoot(name string, f *File) {
	if name == "/" {
		*f = File{}
	}
}

// Compare reports the first differences between two trees.
func Compare(t testing.TB, got, want Listing, blurs ...Blur) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Errorf("got %d entries, want %d", len(got), len(want))
	}
	differences := 0
	for _, name := range slices.Sorted(maps.Keys(want)) {
		g, found := got[name]
		w := want[name]
		for _, blur := range blurs {
			blur(name, &g)
			blur(name, &w)
		}
		if !found || g != w {
			t.Errorf("%s:\n got %+v\nwant %+v", name, g, w)
			if differences++; differences == 8 {
				return
			}
		}
	}
}
