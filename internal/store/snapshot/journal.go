package snapshot

import (
	"encoding/binary"
	"slices"
)

// Change says what a path has become.
type Change struct {
	Path string
	// State is a short digest of the node, or 0 if the path is gone.
	State uint64
}

func (t *Tracker) note(path string, identity Hash) {
	t.Journal = append(t.Journal, Change{path, binary.BigEndian.Uint64(identity[:])})
}

// Differences returns the sorted paths that two journals leave in different states.
func Differences(a, b []Change) (paths []string) {
	states := make(map[string][2]uint64, len(b))
	for side, journal := range [][]Change{a, b} {
		for _, change := range journal {
			both := states[change.Path]
			both[side] = change.State
			states[change.Path] = both
		}
	}
	for path, both := range states {
		if both[0] != both[1] {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}
