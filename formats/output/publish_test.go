package output_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/testkit/judge"
)

func TestSumsAreWhatCoreutilsPrints(t *testing.T) {
	t.Chdir(t.TempDir())
	judge.Must(t, os.Mkdir("out", 0o755))
	for _, name := range []string{"./out/a b", "back\\slash\nnewline"} {
		paths, _ := build(t, output.Options{Name: name, Types: []string{"qcow2,raw,tgz,vdi"}, Checksum: "1"}, sampleDisk(t, 1))
		for _, path := range paths {
			for _, algorithm := range []string{"md5", "sha256"} {
				if got, want := string(judge.Read(t, path+"."+algorithm)), judge.Run(t, "env", "-C", filepath.Dir(path), algorithm+"sum", filepath.Base(path))+"\n"; got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			}
		}
	}
}

func TestModeFollowsTheUmask(t *testing.T) {
	defer unix.Umask(unix.Umask(0))
	for umask, want := range map[int]os.FileMode{0: 0o644, 0o027: 0o640} {
		unix.Umask(umask)
		paths, _ := build(t, output.Options{Types: []string{"raw"}, Checksum: "MD5"}, sampleDisk(t, 1))
		for _, path := range []string{paths[0], paths[0] + ".md5"} {
			if info, err := os.Stat(path); err != nil || info.Mode() != want {
				t.Errorf("umask %o: %v, %v", umask, info, err)
			}
		}
	}
}

func TestOlderOutputsAreKeptWithTheirSums(t *testing.T) {
	dir := t.TempDir()
	options := output.Options{Name: "a.b", Dir: dir, Types: []string{"tar"}, Checksum: "md5,sha256"}
	build(t, options, "")
	options.Checksum = "0"
	_, report := build(t, options, "")
	kept := strings.TrimPrefix(strings.Join(report.lines, ""), "Old image found. Renaming it to ")
	if !regexp.MustCompile(`^a\.b-\d{4}\.\d\d\.\d\d-\d\d\.\d\d\.\d\d\.tar$`).MatchString(kept) {
		t.Fatalf("log %q", report.lines)
	}
	wantFiles(t, dir, kept, kept+".md5", kept+".sha256", "a.b.tar")
}

func TestOverwriteLeavesNoStaleSum(t *testing.T) {
	dir, newer := t.TempDir(), sampleDisk(t, 2)
	build(t, output.Options{Name: dir + "/a", Checksum: "1"}, sampleDisk(t, 1))
	build(t, output.Options{Name: dir + "/a", Checksum: "sha256", Overwrite: true}, newer)
	wantFiles(t, dir, "a.qcow2", "a.qcow2.sha256")
	judge.SameDisk(t, newer, "qcow2", dir+"/a.qcow2")
	judge.Run(t, "env", "-C", dir, "sha256sum", "-c", "a.qcow2.sha256")

	judge.Must(t, os.Remove(dir+"/a.qcow2"))
	build(t, output.Options{Name: dir + "/a"}, newer)
	wantFiles(t, dir, "a.qcow2")
}

func TestCrowdedBuildsLoseAndMixNothing(t *testing.T) {
	const builds = 8
	dir := t.TempDir()
	var sets []*output.Set
	for seed := range uint64(builds) {
		set, _ := written(t, output.Options{Name: dir + "/a", Checksum: "md5"}, sampleDisk(t, seed))
		sets = append(sets, set)
	}
	var group sync.WaitGroup
	for _, set := range sets {
		group.Go(func() {
			if _, err := set.Publish(); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	images, _ := filepath.Glob(dir + "/*.qcow2")
	sums := map[string]bool{}
	for _, image := range images {
		sum := judge.Run(t, "md5sum", image)[:32]
		sums[sum] = true
		wantText(t, string(judge.Read(t, image+".md5")), sum)
	}
	if files := listFiles(t, dir); len(sums) != builds || len(files) != 2*builds {
		t.Errorf("%d different images in %q", len(sums), files)
	}
}

func TestNothingShowsBeforePublish(t *testing.T) {
	dir := t.TempDir()
	set, _ := written(t, output.Options{Name: dir + "/a", Types: []string{"raw,tar,vmdk"}, Checksum: "1"}, sampleDisk(t, 1))
	if names := listFiles(t, dir); slices.ContainsFunc(names, func(name string) bool { return name[0] != '.' }) {
		t.Errorf("the folder holds %q", names)
	}
	set.Discard()
	wantFiles(t, dir)
}

func TestCancellingStopsEveryFormat(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	dir, source, disk := t.TempDir(), sampleTree(t), sampleDisk(t, 1)
	for _, name := range output.Types() {
		set, err := output.Plan(output.Options{Name: dir + "/a", Types: []string{name}, WorkDir: dir})
		judge.Must(t, err)
		if err := errors.Join(set.WriteTree(ctx, source, nil), set.WriteDisk(ctx, disk, nil)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", name, err)
		}
	}
	wantFiles(t, dir)
}

// killer ends its process at a given report of progress.
type killer struct {
	recorder
	reports int
}

func (k *killer) Progress(string, int64, int64) {
	if k.reports--; k.reports < 0 {
		_ = unix.Kill(os.Getpid(), unix.SIGKILL)
		select {}
	}
}

func TestSIGKILLLeavesTheFolderAsItWas(t *testing.T) {
	options := output.Options{Name: "a", Types: []string{"qcow2", "raw"}, Checksum: "1"}
	if disk := os.Getenv("KILLED_DISK"); disk != "" {
		var k killer
		_, err := fmt.Sscan(os.Getenv("KILLED_AT"), &k.reports)
		judge.Must(t, err)
		set, err := output.Plan(options)
		judge.Must(t, err)
		t.Fatal("not killed:", set.WriteDisk(t.Context(), disk, &k))
	}
	self, err := os.Executable()
	judge.Must(t, err)
	t.Chdir(t.TempDir())
	build(t, options, sampleDisk(t, 1))
	before, disk := listFiles(t, "."), sampleDisk(t, 2)
	for _, at := range []string{"0", "4", "8", "14"} {
		cmd := exec.Command(self, "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "KILLED_DISK="+disk, "KILLED_AT="+at)
		printed, err := cmd.CombinedOutput()
		wantError(t, fmt.Errorf("%w: %s", err, printed), "signal: killed")
		wantFiles(t, ".", before...)
	}
	judge.Run(t, "sha256sum", "-c", "a.qcow2.sha256", "a.raw.sha256")
}
