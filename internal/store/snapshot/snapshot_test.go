package snapshot

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/testkit/fixture"
)

func newTracker(t *testing.T) *Tracker {
	tracker := &Tracker{Dir: t.TempDir(), Scratch: t.TempDir(), Since: time.Now()}
	scan(t, tracker)
	return tracker
}

func scan(t *testing.T, tracker *Tracker) (*Diff, *os.File) {
	t.Helper()
	file, err := os.CreateTemp(tracker.Scratch, "pack")
	fixture.Check(t, err)
	t.Cleanup(func() { file.Close() })
	diff, err := tracker.Scan(&Pack{File: file})
	fixture.Check(t, err)
	return diff, file
}

// archive has GNU tar describe a directory, times and hard links included.
func archive(t *testing.T, dir string) string {
	t.Helper()
	content, err := exec.Command("tar", "-C", dir, "--sort=name", "--format=pax", "--xattrs",
		"--pax-option=delete=atime,delete=ctime,exthdr.name=x,exthdr.mtime=0", "-c", ".").Output()
	fixture.Check(t, err)
	return string(content)
}

// disturb makes one random change, which may well fail.
func disturb(random *rand.Rand, dir string) {
	pick := func() string {
		path := dir
		for range 1 + random.IntN(2) {
			path = filepath.Join(path, []string{"a", "b b", "ç"}[random.IntN(3)])
		}
		return path
	}
	path := pick()
	// Opening a pipe would wait for ever.
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == os.ModeNamedPipe {
		_ = os.Remove(path)
	}
	switch random.IntN(12) {
	case 0, 1:
		_ = os.Mkdir(path, 0o755)
	case 2, 3:
		_ = os.WriteFile(path, fmt.Append(nil, random.IntN(10)), 0o644)
	case 4:
		_ = os.RemoveAll(path)
	case 5:
		_ = os.Rename(path, pick())
	case 6:
		_ = os.Link(pick(), path)
	case 7:
		_ = os.Symlink("/nonexistent/target", path)
	case 8:
		_ = unix.Chmod(path, 0o700|random.Uint32N(0o100)|random.Uint32N(8)<<9)
	case 9:
		_ = unix.Lsetxattr(path, "user.note", fmt.Append(nil, random.IntN(10)), 0)
	case 10:
		_ = os.Chtimes(path, time.Time{}, time.Unix(random.Int64N(1e9), random.Int64N(1e9)))
	case 11:
		if random.IntN(2) == 0 {
			_ = unix.Mkfifo(path, 0o600)
		} else {
			_ = os.Truncate(path, 2<<20)
		}
	}
}

func TestReplayGivesTheSameTree(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		source, replica := newTracker(t), newTracker(t)
		fixture.Check(t, os.Mkdir(source.Dir+"/start", 0o755))
		for step := range 12 {
			for range 8 {
				disturb(random, source.Dir)
			}
			diff, pack := scan(t, source)
			fixture.Check(t, apply(replica, diff, pack))
			if archive(t, source.Dir) != archive(t, replica.Dir) || source.Digest(nil) != replica.Digest(nil) {
				t.Fatalf("seed %d, step %d: the replica differs after %+v", seed, step, diff)
			}
			if again, _ := scan(t, replica); len(again.Changed)+len(again.Removed) > 0 {
				t.Fatalf("seed %d, step %d: a scan after the replay finds %+v", seed, step, again)
			}
		}
	}
}

func TestEachChangedNodeIsShownOnceWithItsHash(t *testing.T) {
	random, tracker := rand.New(rand.NewPCG(1, 0)), newTracker(t)
	for step := range 60 {
		for range 8 {
			disturb(random, tracker.Dir)
		}
		shown := make(chan Node, 100)
		diff, err := tracker.ScanEach(nil, func(node *Node) { shown <- *node })
		fixture.Check(t, err)
		if len(shown) != len(diff.Changed) {
			t.Fatalf("step %d: %d nodes were shown of %+v", step, len(shown), diff.Changed)
		}
		for range diff.Changed {
			node := <-shown
			if !slices.ContainsFunc(diff.Changed, func(changed Node) bool { return changed.identity() == node.identity() }) {
				t.Fatalf("step %d: %+v was shown, and is not among %+v", step, node, diff.Changed)
			}
		}
	}
}

func TestAChangeThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	tracker := newTracker(t)
	path, old := tracker.Dir+"/file", time.Unix(1000, 0)
	for i := range 50 {
		fixture.Check(t, errors.Join(os.WriteFile(path, fmt.Appendf(nil, "%03d", i), 0o644), os.Chtimes(path, old, old)))
		diff, _ := scan(t, tracker)
		if !slices.ContainsFunc(diff.Changed, func(n Node) bool { return n.Path == "/file" }) {
			t.Fatalf("write %d went unnoticed", i)
		}
	}
}

func TestDigestIgnoresOnlyTheClock(t *testing.T) {
	digestOf := func(content string, when time.Time) Hash {
		tracker := newTracker(t)
		path := tracker.Dir + "/file"
		fixture.Check(t, errors.Join(os.WriteFile(path, []byte(content), 0o644), os.Chtimes(path, when, when)))
		scan(t, tracker)
		return tracker.Digest(nil)
	}
	now := digestOf("a", time.Now())
	if now != digestOf("a", time.Now()) {
		t.Error("the time of writing counts")
	}
	if now == digestOf("b", time.Now()) || now == digestOf("a", time.Unix(1000, 0)) {
		t.Error("content or a chosen time does not count")
	}
}

func TestADamagedPackChangesNothing(t *testing.T) {
	source, replica := newTracker(t), newTracker(t)
	for _, name := range []string{"one", "two"} {
		fixture.Check(t, os.WriteFile(source.Dir+"/"+name, []byte(strings.Repeat(name, 100)), 0o644))
	}
	diff, pack := scan(t, source)
	_, err := pack.WriteAt([]byte("X"), 400)
	fixture.Check(t, err)
	before := archive(t, replica.Dir)
	if err := apply(replica, diff, pack); !errors.Is(err, ErrDamaged) || !errors.Is(err, ErrUntouched) {
		t.Errorf("got %v", err)
	}
	if archive(t, replica.Dir) != before {
		t.Error("the directory changed")
	}
}

func TestTheLentFileIsNotStored(t *testing.T) {
	source, replica := newTracker(t), newTracker(t)
	source.Lent.Path, source.Lent.Content = "/lent", []byte("first host")
	replica.Lent.Path, replica.Lent.Content = "/lent", []byte("second host")
	fixture.Check(t, os.WriteFile(source.Dir+"/lent", source.Lent.Content, 0o644))
	diff, pack := scan(t, source)
	fixture.Check(t, apply(replica, diff, pack))
	stored, _ := os.ReadFile(pack.Name())
	if got, _ := os.ReadFile(replica.Dir + "/lent"); string(got) != "second host" || len(stored) > 0 {
		t.Errorf("the replica has %q and the pack %q", got, stored)
	}
}

func apply(tracker *Tracker, diff *Diff, pack io.ReaderAt) error {
	staged, err := tracker.Stage(diff, pack)
	if err != nil {
		return err
	}
	return tracker.Place(staged)
}
