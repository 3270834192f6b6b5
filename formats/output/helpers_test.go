package output_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/testkit/judge"
)

var (
	moment   = time.Date(2024, time.March, 4, 5, 6, 7, 0, time.UTC)
	longName = "/etc/" + strings.Repeat("long ü ", 30) + "name"

	netRaw = []byte{1, 0, 0, 2, 0, 0x20, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0} // cap_net_raw=ep
	acl    = []byte{
		2, 0, 0, 0,
		0x01, 0, 7, 0, 255, 255, 255, 255,
		0x04, 0, 5, 0, 255, 255, 255, 255,
		0x08, 0, 4, 0, 0x39, 0x30, 0, 0, // group 12345
		0x10, 0, 5, 0, 255, 255, 255, 255,
		0x20, 0, 0, 0, 255, 255, 255, 255,
	}
)

// sampleTree has one of everything. On disk it has only content, so whatever
// else an output shows came from the entries.
func sampleTree(t *testing.T) *tree.Tree {
	capable := []tree.Xattr{{Name: "security.capability", Value: netRaw}}
	sample := &tree.Tree{Dir: t.TempDir(), Entries: []tree.Entry{
		{Path: "/", Type: tree.Directory, Mode: 0o751, GID: 7},
		{Path: "/bin", Type: tree.Symlink, Mode: 0o777, Target: "usr/bin"},
		{Path: "/dev", Type: tree.Directory, Mode: 0o755},
		{Path: "/dev/fifo", Type: tree.FIFO, Mode: 0o600},
		{Path: "/dev/null", Type: tree.CharDevice, Mode: 0o666, Major: 1, Minor: 3},
		{Path: "/dev/vda", Type: tree.BlockDevice, Mode: 0o660, GID: 6, Major: 254, Minor: 300},
		{Path: "/etc", Type: tree.Directory, Mode: 0o755},
		{Path: "/etc/empty", Mode: 0o400, UID: 3000000000, GID: 70000},
		{Path: longName, Mode: 0o644, Size: 9},
		{Path: "/journal", Type: tree.Directory, Mode: 0o2750, Xattrs: []tree.Xattr{
			{Name: "system.posix_acl_access", Value: acl}, {Name: "system.posix_acl_default", Value: acl}}},
		{Path: "/ping", Mode: 0o4755, Size: 300000, Xattrs: capable},
		{Path: "/ping6", Mode: 0o4755, Size: 300000, Xattrs: capable, HardLink: "/ping"},
		{Path: "/proc", Type: tree.Directory, Mode: 0o555},
		{Path: "/proc/stray", Mode: 0o644, Size: 4},
		{Path: "/process", Mode: 0o644, Size: 4, HardLink: "/proc/stray"},
		{Path: "/sys", Type: tree.Directory, Mode: 0o555},
		{Path: "/sys/stray", Type: tree.Directory, Mode: 0o755},
		{Path: "/tmp", Type: tree.Directory, Mode: 0o1777, Xattrs: []tree.Xattr{{Name: "user.note", Value: []byte("a\nb")}}},
	}}
	for i := range sample.Entries {
		e := &sample.Entries[i]
		e.ModTime = moment.Add(time.Millisecond)
		if e.Type == tree.Regular {
			judge.Must(t, os.MkdirAll(filepath.Dir(sample.Source(e)), 0o700))
			judge.Must(t, os.WriteFile(sample.Source(e), []byte(strings.Repeat("x", int(e.Size))), 0o600))
		}
	}
	return sample
}

func sampleDisk(t *testing.T, seed uint64) string {
	return judge.Disk(t, rand.New(rand.NewPCG(seed, 0)), 9<<20, 3, 100<<10).Name()
}

// awkwardFolder has a name that shells, qemu-img and image references trip on.
func awkwardFolder(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), `it's: "a,b" é`)
	judge.Must(t, os.Mkdir(dir, 0o755))
	return dir
}

type recorder struct {
	lines    []string
	finished []string
}

func (r *recorder) Log(line string) { r.lines = append(r.lines, line) }

func (r *recorder) Progress(label string, done, total int64) {
	if done == total {
		r.finished = append(r.finished, label)
	}
}

// written returns a set that is ready to publish. It is in a new folder unless
// options name one.
func written(t *testing.T, options output.Options, disk string) (*output.Set, *recorder) {
	t.Helper()
	if options.Name == "" {
		options.Name = filepath.Join(t.TempDir(), "image")
	}
	options.Time, options.WorkDir = moment, awkwardFolder(t)
	set, err := output.Plan(options)
	judge.Must(t, err)
	t.Cleanup(set.Discard)
	report := &recorder{}
	judge.Must(t, set.WriteTree(t.Context(), sampleTree(t), report))
	judge.Must(t, set.WriteDisk(t.Context(), disk, report))
	wantFiles(t, options.WorkDir)
	return set, report
}

func build(t *testing.T, options output.Options, disk string) ([]string, *recorder) {
	t.Helper()
	set, report := written(t, options, disk)
	paths, err := set.Publish()
	judge.Must(t, err)
	return paths, report
}

func listFiles(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	judge.Must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	if got := listFiles(t, dir); strings.Join(got, "/") != strings.Join(want, "/") {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

// wantText looks for each piece, with any run of white space read as one space.
func wantText(t *testing.T, text string, pieces ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(text), " ") + " "
	for _, piece := range pieces {
		if !strings.Contains(flat, piece) {
			t.Errorf("%q is missing from:\n%s", piece, text)
		}
	}
}

func wantError(t *testing.T, err error, pieces ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", pieces)
	}
	wantText(t, err.Error(), pieces...)
}

// standIn puts a shell script first on PATH.
func standIn(t *testing.T, name, script string) {
	dir := t.TempDir()
	judge.Must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}
