package disk_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/ext4"
)

// ext4Options are those with which Ingot fills the filesystem itself.
var ext4Options = []string{
	"", "-O ^metadata_csum", "-O ^64bit", "-O ^flex_bg", "-O ^has_journal", "-O ^resize_inode", "-O metadata_csum_seed", "-O fast_commit",
	"-O encrypt,verity,large_dir", "-I 128", "-I 1024", "-i 4096", "-N 20", "-g 8192", "-G 2", "-E stride=48,stripe_width=96", "-m 0",
}

// unusualOptions leave it to mke2fs.
var unusualOptions = []string{"-b 1024", "-O ^dir_index", "-O ^extent,^64bit", "-O meta_bg,^resize_inode", "-O ^metadata_csum,uninit_bg", "-O sparse_super2"}

func randomName(r *rand.Rand, i int) string {
	return fmt.Sprint(strings.Repeat(pick(r, "n", "é", "\xff", " "), r.IntN(1<<r.IntN(7))), "-", i)
}

// randomFiles has every kind of file, in folders from empty to crowded.
func randomFiles(r *rand.Rand, count int) (files []file) {
	dirs := []string{"/"}
	for i := range count {
		name := path.Join(dirs[r.IntN(1+r.IntN(len(dirs)))], randomName(r, i))
		var f file
		switch r.IntN(12) {
		case 0:
			f, dirs = special(name, tree.Directory), append(dirs, name)
		case 1:
			f = symlink(name, strings.Repeat("t", pick(r, 1, 59, 60, 61, 1+r.IntN(1000))))
		case 2:
			f = pick(r, special(name, tree.FIFO), device(name, tree.CharDevice, r.Uint32N(500), r.Uint32N(1<<r.IntN(18))))
		default:
			f = regular(name, noise(r.Uint64(), r.IntN(1<<r.IntN(20))))
			if r.IntN(100) == 0 {
				f.content = strings.Repeat(noise(1, 4096)+strings.Repeat("\x00", 4096), r.IntN(400))
				f.Size = int64(len(f.content) + 2*mib)
			}
		}
		for range r.IntN(4) {
			f = f.attr(fmt.Sprint(pick(r, "trusted.", "security."), randomName(r, 0)), noise(r.Uint64(), r.IntN(1<<r.IntN(8))))
		}
		f.UID, f.GID, f.ModTime = r.Uint32()>>r.IntN(32)>>1, r.Uint32N(70000), time.Unix(r.Int64N(1<<31), 0)
		if files = append(files, f); f.Type != tree.Directory && r.IntN(20) == 0 {
			files = append(files, f.linkedAs(name+"+"))
		}
	}
	return files
}

// wantTree reads a whole filesystem back, with the reader that cloud images use.
func (im *image) wantTree(open func(*io.SectionReader) (*diskread.FS, error), want listing) {
	im.t.Helper()
	file, err := os.Open(im.Path)
	must(im.t, err)
	defer file.Close()
	fs, err := open(io.NewSectionReader(file, 0, im.Size))
	must(im.t, err)
	got := listing{}
	must(im.t, fs.Walk(fs.Root, "/", nil, got))
	delete(got, "/lost+found")
	got.want(im.t, want)
}

func TestRandomExt4(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(seed, 2))
			options := ext4Options[seed%uint64(len(ext4Options))] + " " + pick(r, ext4Options...)
			t.Log(options)
			content := plant(t, randomFiles(r, r.IntN(700))...)
			sizing := pick(r, layout.Sizing{}, layout.Sizing{ExtraBytes: 1}, layout.Sizing{ImageBytes: 5 << 30})
			im := write(t, plan(t, layout.Fallback, layout.Options{MkfsOptions: options}, sizing, content))
			im.wantTree(ext4.Open, list(t, content))
		})
	}
}

// crowd is a folder of long names. It needs no file on the host.
func crowd(t *testing.T, count int) *tree.Tree {
	content := plant(t, special("/crowd", tree.Directory))
	for i := range count {
		content.Entries = append(content.Entries, special(fmt.Sprintf("/crowd/%0250d", i), tree.FIFO).Entry)
	}
	return content
}

func TestExt4IndexesLargeFolders(t *testing.T) {
	t.Parallel()
	for _, options := range ext4Options {
		im := write(t, plan(t, layout.Fallback, layout.Options{MkfsOptions: options}, layout.Sizing{}, crowd(t, 16)))
		// mke2fs -d makes no index, so this also shows who filled the filesystem.
		if !strings.Contains(im.ask("htree", "/crowd"), "Indirect levels: 0") {
			t.Errorf("no index with the options %q", options)
		}
	}
	for _, options := range ext4Options[:2] {
		im := write(t, plan(t, layout.Fallback, layout.Options{MkfsOptions: options}, layout.Sizing{ExtraBytes: 1}, crowd(t, 9000)))
		wantIn(t, im.ask("htree", "/crowd"), "Indirect levels: 1")
	}
}

func TestUnusualExt4IsLeftToMke2fs(t *testing.T) {
	t.Parallel()
	content := plant(t, portableFiles()...)
	for _, options := range unusualOptions {
		im := write(t, plan(t, layout.Fallback, layout.Options{MkfsOptions: options}, layout.Sizing{}, content))
		im.wantContent(slices.DeleteFunc(portableFiles(), func(f file) bool { return f.Size < 5 })...)
	}
}

func TestWhatExt4CannotKeep(t *testing.T) {
	t.Parallel()
	wantFailure(t, plan(t, layout.Fallback, layout.Options{}, layout.Sizing{}, plant(t, regular("/lost+found", ""))), `"/lost+found"`, "remove the file")
	content := plant(t, regular("/a", ""))
	for i := range 65000 {
		content.Entries = append(content.Entries, regular("/a", "").linkedAs(fmt.Sprintf("/b%05d", i)).Entry)
	}
	wantFailure(t, plan(t, layout.Fallback, layout.Options{}, layout.Sizing{}, content), `"/a"`, "65001 hard links")
}
