// Package placement is the one rule by which every filesystem places content.
//
// Files lie in the order of their paths, apart from all metadata. A new cluster
// starts at and after each large file, and at a few paths chosen by their hash.
// A change to one file then moves its neighbours up to the next such start, and
// all others by whole clusters, which compress to the same bytes as before.
package placement

import (
	"errors"
	"hash/crc32"

	"github.com/ingot/ingot/formats/internal/sparse"
)

const (
	// ClusterSize is that of a qcow2 image, unless its options say otherwise.
	ClusterSize = 64 << 10
	// LargeFile is the size from which a file has its clusters to itself.
	LargeFile = 256 << 10
	// One path in so many starts a cluster.
	pathsPerStart = 64
)

// ErrFull means that the space has run out.
var ErrFull = errors.New("the filesystem is full; make it larger in the layout")

// Run is a range of a filesystem that holds a file from an offset on.
type Run struct {
	sparse.Range
	From int64
}

// Space hands out the free ranges of a filesystem, front to back.
type Space struct {
	free   []sparse.Range
	packed bool
}

// NewSpace takes sorted ranges. Unless the space is packed, only their whole
// clusters are used, so that a file keeps its clusters wherever it is cut.
func NewSpace(free []sparse.Range, packed bool) *Space {
	s := &Space{packed: packed}
	for _, r := range free {
		if !packed {
			start := sparse.RoundUp(r.Offset, ClusterSize)
			r = sparse.Range{Offset: start, Length: r.End()/ClusterSize*ClusterSize - start}
		}
		if r.Length > 0 {
			s.free = append(s.free, r)
		}
	}
	return s
}

// File places the blocks of the next file. No run spans two free ranges.
func (s *Space) File(path string, blocks []sparse.Range) (runs []Run, err error) {
	large := sparse.Map{Ranges: blocks}.Total() >= LargeFile
	if large || crc32.ChecksumIEEE([]byte(path))%pathsPerStart == 0 {
		s.StartCluster()
	}
	for _, r := range blocks {
		if runs, err = s.Append(runs, r); err != nil {
			return nil, err
		}
	}
	if large {
		s.StartCluster()
	}
	return runs, nil
}

// Append places a range of a file in the very next bytes, and adds it to runs.
func (s *Space) Append(runs []Run, r sparse.Range) ([]Run, error) {
	for from := r.Offset; from < r.End(); {
		if len(s.free) == 0 {
			return nil, ErrFull
		}
		taken := s.take(r.End() - from)
		runs, from = append(runs, Run{taken, from}), from+taken.Length
	}
	return runs, nil
}

// StartCluster skips the rest of a cluster that is partly used. It stays free
// space of the filesystem.
func (s *Space) StartCluster() {
	if !s.packed && len(s.free) > 0 {
		s.take(-s.free[0].Offset & (ClusterSize - 1))
	}
}

// Rest returns the ranges that are still to be handed out.
func (s *Space) Rest() []sparse.Range { return s.free }

func (s *Space) take(most int64) sparse.Range {
	first := &s.free[0]
	taken := sparse.Range{Offset: first.Offset, Length: min(most, first.Length)}
	first.Offset, first.Length = taken.End(), first.Length-taken.Length
	if first.Length == 0 {
		s.free = s.free[1:]
	}
	return taken
}
