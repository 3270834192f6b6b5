// Package estimate estimates how large a filesystem must be to hold a tree.
//
// Estimates err upwards, and depend on content alone, never on how the host
// stores it, so that one tree always gets one size.
package estimate

import (
	"context"
	"os"

	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/tree"
)

const (
	mib = 1 << 20

	// SparseFrom is the size below which files are not searched for holes.
	SparseFrom = 16 * mib
)

// Estimate is the space that one filesystem takes.
type Estimate struct {
	// Content is about what du would say of the tree.
	Content int64
	// Need returns the bytes in use when the filesystem is of the given size;
	// bookkeeping grows with it.
	Need func(size int64) int64
}

// Estimator estimates one type of filesystem, made with the given mkfs options.
type Estimator func(content *tree.Tree, options []string) Estimate

// Least returns a size, from the given one on, that is enough.
func (e Estimate) Least(size int64) int64 {
	// The bound ends the search for options that no size satisfies.
	for range 100 {
		size = max(size, min(e.Need(size), 1<<50))
	}
	return size
}

// Swap estimates a swap area, which mkswap wants to be ten pages or more.
func Swap(*tree.Tree, []string) Estimate {
	return Estimate{Need: func(int64) int64 { return 40 << 10 }}
}

func divideUp(n, unit int64) int64 { return (n + unit - 1) / unit }

// dataBlocks counts the blocks that a file takes, and the runs they lie in.
func dataBlocks(t *tree.Tree, e *tree.Entry, blockSize int64) (blocks, runs int64) {
	if e.Size >= SparseFrom {
		if blocks, runs, err := countDataBlocks(t.Source(e), blockSize); err == nil {
			return blocks, runs
		}
	}
	return divideUp(e.Size, blockSize), min(e.Size, 1)
}

func countDataBlocks(name string, blockSize int64) (blocks, runs int64, err error) {
	file, err := os.Open(name)
	if err != nil {
		return 0, 0, err
	}
	defer file.Close()
	end := int64(-1)
	err = sparse.Runs(context.Background(), file, blockSize, func(offset int64, data []byte) error {
		if offset != end {
			runs++
		}
		blocks, end = blocks+int64(len(data))/blockSize, offset+int64(len(data))
		return nil
	})
	return blocks, runs, err
}
