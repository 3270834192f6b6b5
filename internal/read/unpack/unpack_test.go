package unpack_test

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/read/unpack"
	kit "github.com/ingot/ingot/internal/read/unpack/unpacktest"
)

func TestKeepsWhatGNUTarPacked(t *testing.T) {
	source := kit.KnownTree(t, t.TempDir())
	want := kit.Scan(t, source)
	defer unix.Umask(unix.Umask(0o077))
	for _, compressor := range []string{"cat", "gzip", "xz -1", "zstd", "bzip2"} {
		t.Run(compressor, func(t *testing.T) {
			archive, dir := filepath.Join(t.TempDir(), "a"), t.TempDir()
			kit.Shell(t, `tar -C "$1" -cS --format=pax --xattrs --xattrs-include='*' . | $3 >"$2"`, source, archive, compressor)
			kit.Must(t, unpack.File(archive, dir, unpack.Options{}))
			kit.Compare(t, kit.Scan(t, dir), want)
			var st unix.Stat_t
			if kit.Must(t, unix.Stat(filepath.Join(dir, kit.SparseFile), &st)); st.Blocks*512 > 1<<20 {
				t.Errorf("the holes were filled: %d blocks", st.Blocks)
			}
		})
	}
}

func TestTextACLsUseTheTreesOwnUsers(t *testing.T) {
	source, dir, archive := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "a")
	pack := `cd "$1"; touch a; setfacl -m u:daemon:r,g:4242:rw a; tar --acls -cf "$2" *`
	kit.Shell(t, pack, source, archive)
	kit.WantError(t, unpack.File(archive, t.TempDir(), unpack.Options{}), `user "daemon"`)

	kit.Write(t, source+"/etc/passwd", "daemon:x:777:777::/:\n")
	kit.Shell(t, pack, source, archive)
	kit.Must(t, unpack.File(archive, dir, unpack.Options{}))
	if acl := kit.Shell(t, `getfacl -n "$1"/a`, dir); !strings.Contains(acl, "user:777:r--") || !strings.Contains(acl, "group:4242:rw-") {
		t.Errorf("ACL is\n%s", acl)
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	plain := filepath.Join(t.TempDir(), "a")
	kit.Write(t, plain, string(kit.Archive(t, "a="+kit.Noise(700), "b/")))
	streams := map[string]string{}
	for _, compressor := range []string{"gzip", "xz", "zstd", "bzip2"} {
		streams[compressor] = kit.Shell(t, `$2 <"$1"`, plain, compressor)
	}
	streams["none"] = kit.Shell(t, `head -c -512 "$1"`, plain)
	check := func(name, whole string, step int) {
		if err := unpack.ReadTar(strings.NewReader(whole), kit.Listing{}); err != nil {
			t.Errorf("%s, whole: %v", name, err)
		}
		for size := 0; size < len(whole); size += step {
			if unpack.ReadTar(strings.NewReader(whole[:size]), kit.Listing{}) == nil {
				t.Errorf("%s, cut to %d of %d bytes: no error", name, size, len(whole))
			}
		}
	}
	for name, whole := range streams {
		check(name, whole, 32)
	}
	t.Setenv("PATH", "")
	check("xz without the program", streams["xz"], 32)
}

func TestNames(t *testing.T) {
	for name, c := range map[string]struct {
		opts    unpack.Options
		entries []string
		want    string
	}{
		"absolute":       {entries: []string{"/a/b=1"}, want: "a/ a/b=1"},
		"merged usr":     {entries: []string{"usr/lib/", "lib -> /usr/lib", "lib/", "lib/a=1"}, want: "lib -> /usr/lib usr/ usr/lib/ usr/lib/a=1"},
		"link retarget":  {entries: []string{"l -> a", "l/x=1", "l -> b", "l/x=2"}, want: "a/ a/x=1 b/ b/x=2 l -> b"},
		"replace linked": {entries: []string{"a=1", "b => a", "a=2", "a => a"}, want: "a=2 b=1"},
		"like a magic":   {entries: []string{"BZh9=1"}, want: "BZh9=1"},
		"strip":          {unpack.Options{Subdir: "*"}, []string{"top=0", "./p/a=1", "p/b => ./p/a"}, "a=1 b=1"},
		"subdir":         {unpack.Options{Subdir: "p-*/src"}, []string{"p-1/a=0", "p-1/src/b=1"}, "b=1"},
	} {
		dir := t.TempDir()
		err := unpack.Tar(bytes.NewReader(kit.Archive(t, c.entries...)), dir, c.opts)
		if got := kit.Outline(t, dir); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
	kit.WantError(t, unpack.Tar(bytes.NewReader(kit.Archive(t, "a=1")), t.TempDir(), unpack.Options{Subdir: "b"}), `no directory "b"`)
	kit.WantError(t, unpack.Tar(strings.NewReader(strings.Repeat("<html>", 200)), t.TempDir(), unpack.Options{}), "not a tar file")
}

func TestOwnersAndAttributes(t *testing.T) {
	dir := t.TempDir()
	w, err := unpack.NewWriter(dir, unpack.Options{RootOwned: true})
	kit.Must(t, err)
	with := func(name, xattr string) *tar.Header {
		return &tar.Header{Typeflag: tar.TypeReg, Name: name, Uid: 99, Mode: 0o444, PAXRecords: map[string]string{unpack.XattrPrefix + xattr: "label"}}
	}
	kit.Must(t, w.Add(with("a", "security.selinux"), nil))
	buf := make([]byte, 256)
	if n, err := unix.Getxattr(dir+"/a", "security.selinux", buf); err == nil && string(buf[:n]) == "label" {
		t.Error("the source's SELinux label was kept")
	}
	if got := kit.Scan(t, dir)["/a"].UID; got != os.Geteuid() {
		t.Errorf("owner is %d", got)
	}
	kit.WantError(t, w.Add(with("b", "unknown.name"), nil), `"b"`, "unknown.name")
}

func TestNamesOfAttributesAreReadAsGNUTarWritesThem(t *testing.T) {
	const name = "user.a=100%25"
	dir := t.TempDir()
	kit.Write(t, dir+"/file", "")
	kit.Must(t, unix.Setxattr(dir+"/file", name, []byte("x"), 0))
	kit.Shell(t, `tar -C "$1" --xattrs -cf "$1/a.tar" file`, dir)
	kit.Must(t, unpack.File(dir+"/a.tar", dir+"/out", unpack.Options{}))
	if _, err := unix.Getxattr(dir+"/out/file", name, nil); err != nil {
		t.Errorf("%s: %v", name, err)
	}
}

func TestLayers(t *testing.T) {
	lower := []string{"d/old=1", "d/sub/old=1", "f=1", "l -> d"}
	for want, upper := range map[string][]string{
		"f=1":                                   {".wh.d", ".wh.l", ".wh.missing", "f/.wh.x"},
		"d/ d/sub/ d/sub/new=2 f=1 l -> d":      {"d/sub/new=2", "d/.wh..wh..opq"},
		"d=2 f/ f/x=2 l/":                       {"d=2", "f/", "f/x=2", "l/"},
		"d/ d/old=1 d/sub/ d/sub/old=1 f=2 l=3": {"f=2", ".wh.f", "l=3", ".wh..wh.plnk/1=1"},
	} {
		dir := t.TempDir()
		w, err := unpack.NewWriter(dir, unpack.Options{Whiteouts: true})
		kit.Must(t, err)
		kit.Must(t, w.Layer(bytes.NewReader(kit.Archive(t, lower...))))
		layer := kit.Archive(t, upper...)
		kit.Must(t, w.Layer(bytes.NewReader(layer[:len(layer)-1024])))
		kit.Must(t, w.Close())
		if got := kit.Outline(t, dir); got != want {
			t.Errorf("%q: got %q, want %q", upper, got, want)
		}
	}
}

// FuzzStaysInside unpacks entries written as for unpacktest.Archive, one a
// line, beside a directory that must not change. "@" stands for its path.
func FuzzStaysInside(f *testing.F) {
	for _, seed := range []string{
		"../outside/file=x", "a/../../outside/file=x", "@/file=x", "l -> @\nl/file=x", "l -> ../outside\nl/file=x",
		"l -> @/file\nl=x", "l -> @\nl/", "l => ../outside/file\nl=x", "l -> @\nh => l/file", "l -> @/file\nh => l",
		"d/\nd -> @", "l -> @\nl/.wh.file=", "l -> @\nl/.wh..wh..opq=", ".wh...=", "a -> a\na/b=x", ". -> @\nfile=x",
	} {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, entries string, whiteouts bool) {
		if strings.ContainsFunc(entries, func(r rune) bool { return r == 0 || r > '~' }) || strings.Contains(entries, "/=") || strings.Contains(entries, "/ ") || strings.Count(entries, "..") > 3 {
			t.Skip("archive/tar cannot write it, or it climbs past the test's own directory")
		}
		top := t.TempDir()
		outside, dir := top+"/1/2/3/outside", top+"/1/2/3/tree"
		kit.Write(t, outside+"/file", "precious")
		want := kit.Scan(t, outside)
		// Every link is made to point into the test's directory.
		entries = strings.ReplaceAll(strings.ReplaceAll(entries, "> /", "> @/"), "@", outside)
		_ = unpack.Tar(bytes.NewReader(kit.Archive(t, strings.Split(entries, "\n")...)), dir, unpack.Options{Whiteouts: whiteouts})
		kit.Compare(t, kit.Scan(t, outside), want)
		if siblings, _ := os.ReadDir(filepath.Dir(dir)); len(siblings) != 2 {
			t.Errorf("beside the tree are %v", siblings)
		}
	})
}
