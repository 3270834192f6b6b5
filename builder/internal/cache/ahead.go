package cache

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/store/snapshot"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// usedFiles is the history's entry for the results that made up the last build, in order.
const usedFiles = "/"

// lookAhead unpacks the results that the last build used, on the guess that
// this one will too. That fills the core which hooks on the host leave idle.
type lookAhead struct {
	guesses []*guess
	stopped atomic.Bool
}

type guess struct {
	path string
	// once has either the unpacking happen, or the replay go without.
	once   sync.Once
	file   os.FileInfo
	staged *snapshot.Staged
}

func (a *lookAhead) start(tracker *snapshot.Tracker, used []stepstore.Input) {
	const smallest, mostInAll = 1 << 20, 1 << 30
	var area unix.Statfs_t
	_ = unix.Statfs(tracker.Scratch, &area)
	// A wrong guess must not fill the work area.
	budget := min(mostInAll, int64(area.Bavail)*area.Bsize/4)
	for _, input := range used {
		if info, err := os.Stat(input.Name); err == nil && info.Size() >= smallest && info.Size() <= budget {
			budget -= info.Size()
			a.guesses = append(a.guesses, &guess{path: input.Name})
		}
	}
	go func() {
		for _, g := range a.guesses {
			if !a.stopped.Load() {
				g.once.Do(func() { g.unpack(tracker) })
			}
		}
	}()
}

// unpack leaves any trouble for the replay to find.
func (g *guess) unpack(tracker *snapshot.Tracker) {
	stored, err := stepstore.File{Path: g.path}.Open()
	if err != nil {
		return
	}
	defer stored.Close()
	if diff, err := stored.Diff(); err == nil {
		g.file, _ = stored.Pack.Stat()
		g.staged, _ = tracker.Stage(diff, stored.Pack)
	}
}

func (g *guess) take() (staged *snapshot.Staged) {
	g.once.Do(func() {})
	staged, g.staged = g.staged, nil
	return staged
}

// stage returns a result's files, which may be unpacked already.
func (a *lookAhead) stage(tracker *snapshot.Tracker, stored *stepstore.Step) (*snapshot.Staged, error) {
	for _, g := range a.guesses {
		if g.path != stored.Path || a.stopped.Load() {
			continue
		}
		if staged := g.take(); staged != nil {
			// Another build may have replaced the file since.
			if now, err := stored.Pack.Stat(); err == nil && os.SameFile(now, g.file) {
				return staged, nil
			}
			staged.Discard()
		}
	}
	diff, err := stored.Diff()
	if err != nil {
		return nil, errors.Join(err, snapshot.ErrUntouched)
	}
	return tracker.Stage(diff, stored.Pack)
}

// stop drops the remaining guesses.
func (a *lookAhead) stop() {
	if a.stopped.Swap(true) {
		return
	}
	go func() {
		for _, g := range a.guesses {
			if staged := g.take(); staged != nil {
				staged.Discard()
			}
		}
	}()
}
