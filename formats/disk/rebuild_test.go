package disk_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ingot/ingot/formats/disk"
	"github.com/ingot/ingot/formats/layout"
	outputs "github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/testkit/judge"
)

// hashed plants files as the builder hands them over.
func hashed(t testing.TB, files ...file) *tree.Tree {
	files = slices.Clone(files)
	for i, f := range files {
		files[i].SHA256, files[i].Allocated = sha256.Sum256([]byte(f.content)), true
	}
	return plant(t, files...)
}

// systemFiles is 12 MiB that do not compress, in files of a system's sizes.
func systemFiles() (files []file) {
	r := rand.New(rand.NewPCG(1, 3))
	for i := range 500 {
		files = append(files, regular(fmt.Sprintf("/usr/%d/file%d", i/20, i), noise(uint64(i), r.IntN(1<<(9+r.IntN(10)))+i%50/49*300000)))
	}
	return files
}

type logLines []string

func (l *logLines) Log(line string)             { *l = append(*l, line) }
func (*logLines) Progress(string, int64, int64) {}

// assembled is a published image.
type assembled struct {
	path     string
	recalled bool
	log      logLines
}

func assembleImage(t testing.TB, r disk.Request, memory outputs.Memory, options outputs.Options) (a assembled) {
	t.Helper()
	options.Name = filepath.Join(t.TempDir(), "image")
	set, err := outputs.Plan(options)
	must(t, err)
	defer set.Discard()
	a.recalled, err = set.AssembleDisk(t.Context(), r, memory, &a.log)
	must(t, err)
	digests, err := outputs.Digests(set.Written())
	must(t, err)
	paths, err := set.Publish()
	must(t, err)
	if a.path = paths[0]; fmt.Sprintf("%x", sha256.Sum256(judge.Read(t, a.path))) != digests[0].SHA256 {
		t.Errorf("%s is not the image's hash", digests[0].SHA256)
	}
	return a
}

func qcow2Image(t testing.TB, r disk.Request, memory outputs.Memory) assembled {
	t.Helper()
	return assembleImage(t, r, memory, outputs.Options{})
}

func (a assembled) wantSame(t testing.TB, other assembled) {
	t.Helper()
	if !bytes.Equal(judge.Read(t, a.path), judge.Read(t, other.path)) {
		t.Error("two images differ")
	}
}

func packs(t testing.TB, dir string) (paths []string, total int64) {
	paths, err := filepath.Glob(dir + "/*")
	must(t, err)
	for _, path := range paths {
		info, err := os.Stat(path)
		must(t, err)
		total += info.Size()
	}
	return paths, total
}

func TestARebuildCompressesOnlyWhatIsNew(t *testing.T) {
	secret := regular("/etc/secret", noise(999, 5000))
	for name, c := range map[string]struct{ yaml, root string }{
		"ext4": {efiLayout, "ext4"}, "xfs": {layout.Fallback, "xfs"}, "btrfs": {efiLayout, "btrfs"}, "thin": {thinRootLayout, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			request := func(more ...file) disk.Request {
				return plan(t, c.yaml, layout.Options{RootType: c.root}, layout.Sizing{}, hashed(t, append(systemFiles(), more...)...))
			}
			memory := outputs.Memory{Dir: t.TempDir()}
			qcow2Image(t, request(secret), memory)
			_, first := packs(t, memory.Dir)
			edited := request(regular("/etc/new", "hi"), regular("/boot/large", noise(998, 270000)), regular("/boot/efi/new", "x"))
			cached := qcow2Image(t, edited, memory)
			if _, second := packs(t, memory.Dir); second-first > first/10 {
				t.Errorf("the first build stored %d bytes, and the second %d", first, second-first)
			}
			cached.wantSame(t, qcow2Image(t, edited, outputs.Memory{}))
			judge.Run(t, "qemu-img", "check", cached.path)
			judge.SameDisk(t, write(t, edited).Path, "qcow2", cached.path)
			eachData(t, edited.Path, func(offset int64, data []byte) {
				if bytes.Contains(data, []byte(secret.content[:32])) {
					t.Errorf("a deleted file is at %d", offset)
				}
			})
		})
	}
}

func TestRememberedFilesAreNotRead(t *testing.T) {
	t.Parallel()
	memory := outputs.Memory{Dir: t.TempDir()}
	r := plan(t, layout.Fallback, layout.Options{}, layout.Sizing{}, hashed(t, systemFiles()[:60]...))
	first := qcow2Image(t, r, memory)
	must(t, os.RemoveAll(r.Tree.Dir))
	qcow2Image(t, r, memory).wantSame(t, first)
}

func TestLargeFilesCanBeCompressedBeforeTheDiskExists(t *testing.T) {
	t.Parallel()
	large := regular("/usr/0/large", noise(1, 300001))
	for _, root := range []string{"ext4", "xfs"} {
		memory := outputs.Memory{Dir: t.TempDir()}
		must(t, outputs.Precompress(t.Context(), outputs.Options{}, memory, slices.Values([]outputs.Content{
			{Bytes: io.NewSectionReader(strings.NewReader(large.content), 0, large.Size), SHA256: sha256.Sum256([]byte(large.content))},
		})))
		r := plan(t, efiLayout, layout.Options{RootType: root}, layout.Sizing{}, hashed(t, append(systemFiles()[:30], large)...))
		want := qcow2Image(t, r, outputs.Memory{})
		must(t, os.Remove(r.Tree.Dir+large.Path))
		qcow2Image(t, r, memory).wantSame(t, want)
	}
}

func TestAKeyRecallsAWholeImage(t *testing.T) {
	t.Parallel()
	memory := outputs.Memory{Dir: t.TempDir(), Key: "one"}
	r := plan(t, layout.Fallback, layout.Options{}, layout.Sizing{}, hashed(t, systemFiles()[:60]...))
	first := qcow2Image(t, r, memory)
	stored, _ := packs(t, memory.Dir)
	again := assembleImage(t, disk.Request{}, memory, outputs.Options{Checksum: "sha256"})
	again.wantSame(t, first)
	wantIn(t, output(t, "env", "-C", filepath.Dir(again.path), "sha256sum", "-c", again.path+".sha256"), "OK")
	if after, _ := packs(t, memory.Dir); first.recalled || !again.recalled || !slices.Equal(stored, after) {
		t.Errorf("recalled: %t, then %t; the store went from %q to %q", first.recalled, again.recalled, stored, after)
	}
	for _, options := range []outputs.Options{
		{QemuImgOptions: "compat=0.10"}, {QemuImgOptions: "compression_type=zstd"}, {QemuImgOptions: "cluster_size=1M"},
		{Uncompressed: true}, {Types: []string{"qcow2", "vmdk"}},
	} {
		other := assembleImage(t, r, memory, options)
		if other.wantSame(t, assembleImage(t, r, outputs.Memory{}, options)); other.recalled {
			t.Errorf("%+v recalled an image with other options", options)
		}
	}
}

func TestTroubleWithTheMemoryCostsOnlyTime(t *testing.T) {
	t.Parallel()
	r := plan(t, layout.Fallback, layout.Options{}, layout.Sizing{}, hashed(t, systemFiles()[:60]...))
	memory := outputs.Memory{Dir: t.TempDir(), Key: "one"}
	want := qcow2Image(t, r, outputs.Memory{})
	var builds sync.WaitGroup
	for range 3 {
		builds.Go(func() { qcow2Image(t, r, memory).wantSame(t, want) })
	}
	builds.Wait()
	random := rand.New(rand.NewPCG(1, 4))
	for round := range 6 {
		paths, _ := packs(t, memory.Dir)
		for _, path := range paths {
			content := judge.Read(t, path)
			if at := len(content) - 1 - random.IntN(len(content)>>(round%3*6)); round < 4 {
				content[at] ^= 1
			} else {
				content = content[:at]
			}
			must(t, os.WriteFile(path, content, 0o600))
		}
		qcow2Image(t, r, memory).wantSame(t, want)
		if !qcow2Image(t, r, memory).recalled {
			t.Errorf("round %d: the store did not recover", round)
		}
	}
	unusable := qcow2Image(t, r, outputs.Memory{Dir: want.path + "/clusters"})
	unusable.wantSame(t, want)
	wantIn(t, strings.Join(unusable.log, "\n"), "clusters were not stored")
}
