package disk_test

import (
	"crypto/sha256"
	"encoding/binary"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/layout"
	outputs "github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/formats/tree"
)

var benchTree = flag.String("tree", "", "a system's root `folder`, for BenchmarkRebuild")

// cpuSeconds counts mke2fs too.
func cpuSeconds() (seconds float64) {
	for _, who := range []int{unix.RUSAGE_SELF, unix.RUSAGE_CHILDREN} {
		var usage unix.Rusage
		_ = unix.Getrusage(who, &usage)
		seconds += time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	return seconds
}

// measureImage times all that a build asks of formats/ but the final sync.
func measureImage(b *testing.B, root string, content *tree.Tree, memory outputs.Memory) {
	b.Helper()
	start := cpuSeconds()
	set, err := outputs.Plan(outputs.Options{Name: filepath.Join(b.TempDir(), "image")})
	must(b, err)
	defer set.Discard()
	r := plan(b, efiLayout, layout.Options{RootType: root}, layout.Sizing{}, content)
	// As in a build, other content comes with other ids, which are in the checksums of metadata.
	r.Layout.Root().UUID = fmt.Sprintf("%.4x-0000-4000-8000-000000000000", sha256.Sum256([]byte(memory.Key)))
	_, err = set.AssembleDisk(b.Context(), r, memory, nil)
	must(b, err)
	digests, err := outputs.Digests(set.Written())
	must(b, err)
	b.ReportMetric(cpuSeconds()-start, "cpu-s")
	b.ReportMetric(float64(digests[0].Size)/mib, "image-MiB")
	_, stored := packs(b, memory.Dir)
	b.ReportMetric(float64(stored)/mib, "store-MiB")
}

// measureBuilds times a first build, one that adds a file, and one with no change.
func measureBuilds(b *testing.B, content *tree.Tree) {
	// An empty file would need no place, so the new one borrows the content of the first.
	first := slices.IndexFunc(content.Entries, func(e tree.Entry) bool { return e.Size > 0 && e.Size < 64<<10 })
	for _, root := range []string{"ext4", "xfs", "btrfs"} {
		b.Run(root, func(b *testing.B) {
			dir, original := b.TempDir(), content.Entries[first]
			content.Entries[first].Type, content.Entries[first].Size = tree.FIFO, 0
			b.Run("cold", func(b *testing.B) { measureImage(b, root, content, outputs.Memory{Dir: dir, Key: "first"}) })
			content.Entries[first] = original
			for _, name := range []string{"edited", "unchanged"} {
				b.Run(name, func(b *testing.B) { measureImage(b, root, content, outputs.Memory{Dir: dir, Key: "second"}) })
			}
		})
	}
}

// BenchmarkRebuild needs -benchtime 1x, since each run fills the store for the next.
func BenchmarkRebuild(b *testing.B) {
	if *benchTree == "" {
		b.Skip("give a folder with -tree")
	}
	content, err := tree.Scan(*benchTree)
	must(b, err)
	for i := range content.Entries {
		if e := &content.Entries[i]; e.Allocated {
			file, err := os.Open(content.Source(e))
			must(b, err)
			sum := sha256.New()
			_, err = io.Copy(sum, file)
			must(b, err)
			file.Close()
			sum.Sum(e.SHA256[:0])
		}
	}
	measureBuilds(b, content)
}

// BenchmarkScale has made-up files of 1 KiB to 1 MiB, 43 KiB on average. They are
// mostly zeros and links to a few, so it measures all but reading and compressing.
func BenchmarkScale(b *testing.B) {
	for _, c := range []struct{ files, perFolder int }{{17000, 12}, {170000, 12}, {20000, 200}, {20000, 20000}} {
		b.Run(fmt.Sprintf("%d-by-%d", c.files, c.perFolder), func(b *testing.B) {
			sizes := slices.Concat(slices.Repeat([]int64{1 << 10, 1 << 10, 6 << 10, 20 << 10}, 7), []int64{1 << 20})
			content := &tree.Tree{Dir: b.TempDir(), Entries: make([]tree.Entry, 0, c.files+c.files/c.perFolder+2)}
			content.Entries = append(content.Entries, special("/", tree.Directory).Entry)
			for i := range c.files {
				dir := fmt.Sprintf("/%s%06d", strings.Repeat("d", 30), i/c.perFolder)
				if i%c.perFolder == 0 {
					content.Entries = append(content.Entries, special(dir, tree.Directory).Entry)
					must(b, os.Mkdir(content.Dir+dir, 0o700))
				}
				e := regular(fmt.Sprintf("%s/file%06d", dir, i), "").Entry
				e.Size, e.Allocated = sizes[i%len(sizes)], true
				binary.BigEndian.PutUint64(e.SHA256[:], uint64(i+1))
				if model := i % len(sizes); model == i {
					must(b, os.WriteFile(content.Source(&e), []byte("x"), 0o600))
					must(b, os.Truncate(content.Source(&e), e.Size))
				} else {
					must(b, os.Link(fmt.Sprintf("%s/%s%06d/file%06d", content.Dir, strings.Repeat("d", 30), model/c.perFolder, model), content.Source(&e)))
				}
				content.Entries = append(content.Entries, e)
			}
			measureBuilds(b, content)
		})
	}
}
