package disk_test

import (
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/disk"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/testkit/judge"
)

const mib = 1 << 20

var (
	buildTime = time.Unix(1700000000, 0)
	fileTime  = time.Unix(1600000000, 0)
)

const efiLayout = `
- local_loop: {name: image0}
- partitioning:
    base: image0
    label: gpt
    partitions:
      - {name: ESP, type: EF00, size: 550MiB, mkfs: {type: vfat, mount: {mount_point: /boot/efi}}}
      - {name: BSP, type: EF02, size: 8MiB}
      - {name: root, size: 100%, mkfs: {mount: {mount_point: /}}}
`

var must = judge.Must

// file is an entry with its content. Metadata exists only in the entry, so the
// tests need no privileges.
type file struct {
	tree.Entry
	content string
}

func regular(name, content string) file {
	return file{tree.Entry{Path: name, Mode: 0o644, Size: int64(len(content)), ModTime: fileTime}, content}
}

func special(name string, kind tree.Type) file {
	return file{Entry: tree.Entry{Path: name, Type: kind, Mode: 0o755, ModTime: fileTime}}
}

func symlink(name, target string) file {
	return special(name, tree.Symlink).with(func(e *tree.Entry) { e.Target, e.Mode = target, 0o777 })
}

func device(name string, kind tree.Type, major, minor uint32) file {
	return special(name, kind).with(func(e *tree.Entry) { e.Major, e.Minor = major, minor })
}

func (f file) with(change func(*tree.Entry)) file {
	change(&f.Entry)
	return f
}

func (f file) attr(name, value string) file {
	f.Xattrs = slices.Clone(f.Xattrs)
	f.SetXattr(name, []byte(value))
	return f
}

// linkedAs gives the file a name that sorts later.
func (f file) linkedAs(name string) file {
	f.Path, f.HardLink = name, f.Path
	return f
}

// plant makes the files, and the directories above them.
func plant(t testing.TB, files ...file) *tree.Tree {
	t.Helper()
	byPath := map[string]file{"/": special("/", tree.Directory)}
	for _, f := range files {
		byPath[f.Path] = f
		for dir := path.Dir(f.Path); byPath[dir].Path == ""; dir = path.Dir(dir) {
			byPath[dir] = special(dir, tree.Directory)
		}
	}
	planted := &tree.Tree{Dir: filepath.Join(t.TempDir(), `a "tree"? é`)}
	for _, f := range byPath {
		planted.Entries = append(planted.Entries, f.Entry)
	}
	slices.SortFunc(planted.Entries, func(a, b tree.Entry) int {
		return slices.Compare(strings.Split(a.Path, "/"), strings.Split(b.Path, "/"))
	})
	for _, e := range planted.Entries {
		switch name := planted.Source(&e); {
		case e.HardLink != "":
			must(t, os.Link(filepath.Join(planted.Dir, e.HardLink), name))
		case e.Type == tree.Directory:
			must(t, os.Mkdir(name, 0o700))
		case e.Type == tree.Symlink:
			must(t, os.Symlink(e.Target, name))
		case e.Type == tree.FIFO:
			must(t, unix.Mkfifo(name, 0o600))
		default:
			must(t, os.WriteFile(name, []byte(byPath[e.Path].content), 0o600))
			must(t, os.Truncate(name, e.Size))
		}
	}
	return planted
}

func noise(seed uint64, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return string(data)
}

func plan(t testing.TB, yaml string, options layout.Options, sizing layout.Sizing, content *tree.Tree) disk.Request {
	t.Helper()
	options.Random = rand.NewChaCha8([32]byte{})
	l, err := layout.Parse("test.yaml", []byte(yaml), options)
	must(t, err)
	size, err := l.Size(sizing, content)
	must(t, err)
	return disk.Request{
		Path: filepath.Join(t.TempDir(), "a disk?.raw"), Size: size, Layout: l,
		Tree: content, ScratchDir: t.TempDir(), Time: buildTime,
	}
}

// build writes a disk of the computed size, and has every checker look at it.
func build(t *testing.T, yaml string, files ...file) *image {
	t.Helper()
	return write(t, plan(t, yaml, layout.Options{JournalMiB: 4}, layout.Sizing{}, plant(t, files...)))
}

func write(t *testing.T, r disk.Request) *image {
	t.Helper()
	must(t, disk.Write(t.Context(), r))
	return inspect(t, r)
}

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func wantFailure(t *testing.T, r disk.Request, parts ...string) {
	t.Helper()
	err := disk.Write(t.Context(), r)
	if err == nil {
		t.Fatalf("no error, want %q", parts)
	}
	wantIn(t, err.Error(), parts...)
	if _, err := os.Stat(r.Path); err == nil {
		t.Error("a failed write left its file")
	}
}
