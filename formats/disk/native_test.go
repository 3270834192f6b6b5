package disk_test

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/btrfs"
	"github.com/ingot/ingot/internal/read/diskread/xfs"
	"github.com/ingot/ingot/internal/read/unpack"
)

// portableFiles are the awkward files that every Linux filesystem keeps.
func portableFiles() []file {
	return slices.DeleteFunc(awkwardFiles(), func(f file) bool { return f.Major > 511 || f.ModTime.Year() > 2037 || f.Path == "/lost+found" })
}

// demandingFiles reach each form of directory, attribute and file map that xfs
// has, and the items that btrfs must join or split.
func demandingFiles(crowd int) []file {
	files := portableFiles()
	for _, count := range []int{1, 18, 19, 125, 126, 160, 497, 500, 505, 1100} {
		for i := range count {
			files = append(files, regular(fmt.Sprintf("/dirs/%d/name%05d", count, i), "").with(func(e *tree.Entry) { e.UID = uint32(i) }))
		}
	}
	for i := range crowd {
		files = append(files, special(fmt.Sprintf("/crowd/%d%s", i, strings.Repeat("n", i%250)), tree.FIFO))
	}
	linked := regular("/links/a", "shared").attr("security.selinux", label)
	many := regular("/attributes/many", "x")
	for i := range 200 {
		files = append(files, linked.linkedAs(fmt.Sprintf("/links/b%0200d", i)))
		many = many.attr(fmt.Sprint("user.", i), noise(uint64(i), i*3))
	}
	for _, size := range []int{1, 2048, 2049, 4096, 4097, 3*mib + 1} {
		files = append(files, regular(fmt.Sprint("/sizes/", size), noise(uint64(size), size)))
	}
	for _, size := range []int{240, 254, 255, 270, 3060, 3070, 4041, 15000} {
		files = append(files, regular(fmt.Sprint("/attributes/", size), "x").attr("user.a", noise(1, size)).attr("trusted.b", "b"))
	}
	for _, size := range []int{288, 289, 336, 337, 1023} {
		link := symlink(fmt.Sprint("/targets/", size), strings.Repeat("t", size))
		files = append(files, link, link.with(func(e *tree.Entry) { e.Path += "-labelled" }).attr("security.selinux", label))
	}
	block, hole := noise(5, 4096), strings.Repeat("\x00", 4096)
	return append(files, linked, many,
		// More extents than two levels hold, when attributes leave the inode little room.
		regular("/holes/many", hole+strings.Repeat(block+hole, 900)).attr("user.a", noise(1, 240)).with(func(e *tree.Entry) { e.Size = 17*mib + 1 }),
		regular("/holes/some", strings.Repeat(block+hole, 22)).with(func(e *tree.Entry) { e.Size = 17 * mib }),
		regular("/holes/only", "").with(func(e *tree.Entry) { e.Size = 17 * mib }),
		// Each pair has one hash, in xfs and in btrfs.
		regular("/same/tawnsqh", "0"), regular("/same/uawnsyh", "1"), regular("/same/dnadsce", "2"), regular("/same/bhofkeq", "3"))
}

// describe gives all that must survive of an entry.
func describe(e tree.Entry, content io.Reader) string {
	sum := sha256.New()
	if e.Type == tree.Regular && e.HardLink == "" {
		_, _ = io.Copy(sum, content)
	}
	var attributes []string
	for _, x := range e.Xattrs {
		if strings.HasPrefix(x.Name, "system.posix_acl") {
			// Readers differ in the id that they give an entry without one.
			x.Value = []byte(strings.ReplaceAll(string(x.Value), "\xff\xff\xff\xff", "\x00\x00\x00\x00"))
		}
		attributes = append(attributes, fmt.Sprintf("%s=%.8x", x.Name, sha256.Sum256(x.Value)))
	}
	if e.HardLink != "" {
		e.Type, e.Target, e.Major, e.Minor = 0, "", 0, 0
	}
	return fmt.Sprintf("type %d mode %o owner %d:%d time %d link %q target %q device %d:%d content %.8x %q",
		e.Type, e.Mode, e.UID, e.GID, e.ModTime.UnixNano(), e.HardLink, e.Target, e.Major, e.Minor, sum.Sum(nil), attributes)
}

// listing is a description for each path.
type listing map[string]string

func list(t *testing.T, content *tree.Tree) listing {
	found := listing{}
	for _, e := range content.Entries {
		var file *os.File
		if e.Type == tree.Regular {
			var err error
			file, err = os.Open(content.Source(&e))
			must(t, err)
		}
		found[e.Path] = describe(e, file)
		file.Close()
	}
	return found
}

func (l listing) Add(h *tar.Header, content io.Reader) error {
	types := map[byte]tree.Type{
		tar.TypeDir: tree.Directory, tar.TypeSymlink: tree.Symlink, tar.TypeChar: tree.CharDevice, tar.TypeBlock: tree.BlockDevice, tar.TypeFifo: tree.FIFO,
	}
	e := tree.Entry{
		Type: types[h.Typeflag], Mode: uint32(h.Mode), UID: uint32(h.Uid), GID: uint32(h.Gid), ModTime: h.ModTime,
		Target: h.Linkname, Major: uint32(h.Devmajor), Minor: uint32(h.Devminor),
	}
	if h.Typeflag == tar.TypeLink {
		e.HardLink = h.Linkname
	}
	for name, value := range h.PAXRecords {
		e.SetXattr(strings.TrimPrefix(name, unpack.XattrPrefix), []byte(value))
	}
	l[h.Name] = describe(e, content)
	return nil
}

func (l listing) want(t *testing.T, want listing) {
	t.Helper()
	if len(l) != len(want) {
		t.Errorf("%d entries, want %d", len(l), len(want))
	}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if l[name] != want[name] {
			t.Fatalf("%q:\n got %s\nwant %s", name, l[name], want[name])
		}
	}
}

func TestXFSAndBtrfsEqualTheEntries(t *testing.T) {
	t.Parallel()
	content := plant(t, demandingFiles(0)...)
	want := list(t, content)
	for kind, open := range map[string]func(*io.SectionReader) (*diskread.FS, error){"xfs": xfs.Open, "btrfs": btrfs.Open} {
		t.Run(kind, func(t *testing.T) {
			im := write(t, plan(t, layout.Fallback, layout.Options{RootType: kind}, layout.Sizing{ExtraBytes: 1}, content))
			im.wantTree(open, want)
			wantIn(t, output(t, "grub-fstest", im.Path, "ls", "/dirs/1100"), "name00000", "name01099")
			run(t, "grub-fstest", im.Path, "cmp", "/holes/some", content.Dir+"/holes/some")
		})
	}
}

func TestXFSSuitsOlderGuests(t *testing.T) {
	t.Parallel()
	for options, want := range map[string]string{
		"":                          "features_ro_compat = 0x5\nfeatures_incompat = 0x3\n",
		"-m bigtime=1,inobtcount=1": "features_ro_compat = 0xd\nfeatures_incompat = 0xb\n",
	} {
		im := write(t, plan(t, layout.Fallback, layout.Options{RootType: "xfs", MkfsOptions: options}, layout.Sizing{}, plant(t)))
		wantIn(t, output(t, "xfs_db", "-r", "-c", "sb 0", "-c", "print features_ro_compat features_incompat", im.Path), want)
	}
}

func TestWhatXFSAndBtrfsCannotKeep(t *testing.T) {
	t.Parallel()
	dated := func(year int) file {
		return regular("/a", "").with(func(e *tree.Entry) { e.ModTime = time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC) })
	}
	for _, c := range []struct {
		kind string
		file file
		want string
	}{
		{"xfs", dated(2038), "-m bigtime=1"},
		{"xfs", dated(1900), "the year 1900"},
		{"xfs", device("/a", tree.CharDevice, 512, 1), "device number 512:1"},
		{"xfs", device("/a", tree.CharDevice, 1, 1<<18), "device number 1:262144"},
		{"xfs", symlink("/a", strings.Repeat("t", 1024)), "xfs keeps 1023"},
		{"xfs", regular("/a", "").attr("system.posix_acl_access", "not an ACL"), "is not an ACL"},
		{"xfs", regular("/a", "").attr("system.nfs4_acl", "x"), `cannot keep the attribute "system.nfs4_acl"`},
		{"btrfs", regular("/a", "").attr("system.nfs4_acl", "x"), `cannot keep the attribute "system.nfs4_acl"`},
		{"btrfs", regular("/a", "").attr("user.big", noise(1, 17000)), "user.big has 17000 bytes"},
	} {
		wantFailure(t, plan(t, layout.Fallback, layout.Options{RootType: c.kind}, layout.Sizing{}, plant(t, c.file)), `"/a"`, c.want)
	}
	for kind, size := range map[string]int64{"xfs": 44 * mib, "btrfs": 50 * mib} {
		content := plant(t, regular("/a", noise(1, 15*mib)), regular("/b", noise(1, 15*mib)))
		r := plan(t, layout.Fallback, layout.Options{RootType: kind}, layout.Sizing{}, content)
		small := r
		small.Size = size
		wantFailure(t, small, "is full")
		must(t, os.Truncate(content.Dir+"/a", 1))
		wantFailure(t, r, `"/a"`, "now has 1")
	}
}
