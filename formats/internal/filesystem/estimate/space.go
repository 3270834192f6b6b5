// Package estimate estimates how large a filesystem must be to hold a tree.
//
// Estimates err upwards, and depend on entries and content alone, never on
// where the host has holes, so that one tree always gets one size.
package estimate

import (
	"context"

	"github.com/ingot/ingot/formats/internal/filesystem/placement"
	"github.com/ingot/ingot/formats/internal/filesystem/subtree"
	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/tree"
)

const mib = 1 << 20

// Estimate is the space that one filesystem takes.
type Estimate struct {
	// Content is about what du would say of the tree.
	Content int64
	// Need returns the bytes in use when the filesystem is of the given size;
	// bookkeeping grows with it.
	Need func(size int64) int64
}

// Estimator estimates one type of filesystem, made with the given mkfs options.
type Estimator func(content *subtree.Part, options []string) Estimate

// Least returns a size, from the given one on, that is enough.
func (e Estimate) Least(size int64) int64 {
	// The bound ends the search for options that no size satisfies.
	for range 100 {
		size = max(size, min(e.Need(size), 1<<50))
	}
	return size
}

// Swap estimates a swap area, which mkswap wants to be ten pages or more.
func Swap(*subtree.Part, []string) Estimate {
	return Estimate{Need: func(int64) int64 { return placement.LeastSwap }}
}

func divideUp(n, unit int64) int64 { return (n + unit - 1) / unit }

// dataBlocks counts the blocks that a file takes, and the runs they lie in.
func dataBlocks(t *subtree.Part, e *tree.Entry, blockSize int64) (blocks, runs int64) {
	ranges, err := placement.Blocks(context.Background(), t, e, blockSize)
	if err != nil {
		// The writer meets the same error, and reports it.
		return divideUp(e.Size, blockSize), 1
	}
	return sparse.Map{Ranges: ranges}.Total() / blockSize, int64(len(ranges))
}
