package walk_test

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/host/walk"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

func randomTree(t *testing.T) string {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 0))
	for range 300 {
		folder := dir
		for range random.IntN(5) {
			// Some of these sort before a slash, and some after it.
			folder += "/" + []string{"a", "a.b", "a-b", "ab", "skipped"}[random.IntN(5)]
		}
		fixture.Check(t, errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(folder+"/file", nil, 0o644)))
	}
	fixture.Check(t, os.Symlink("a", dir+"/link"))
	return dir
}

func TestTheOrderIsThatOfWalkDir(t *testing.T) {
	dir, skip := randomTree(t), func(name string) bool { return path.Base(name) == "skipped" }
	var want, got []string
	fixture.Check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if skip(name) {
			return fs.SkipDir
		}
		want = append(want, path.Join("/", name))
		return err
	}))
	found, err := walk.Tree(dir, skip, func(name string, _ *unix.Stat_t) (*string, error) { return &name, nil })
	fixture.Check(t, err)
	for _, name := range found {
		got = append(got, *name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFailureInAnyFolderIsReturned(t *testing.T) {
	_, err := walk.Tree(randomTree(t), nil, func(name string, _ *unix.Stat_t) (*string, error) {
		if name == "/ab/a/file" {
			return nil, fs.ErrInvalid
		}
		return nil, nil
	})
	if !errors.Is(err, fs.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}
