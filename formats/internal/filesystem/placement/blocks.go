package placement

import (
	"context"
	"io"

	"github.com/ingot/ingot/formats/internal/filesystem/subtree"
	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/tree"
)

// Blocks returns the ranges of a regular file that take room in a filesystem.
// That is all of it, unless it is sparse and no swap file: then its blocks of
// zeros are holes, wherever the host has its own.
func Blocks(ctx context.Context, t *subtree.Part, e *tree.Entry, blockSize int64) ([]sparse.Range, error) {
	if e.Size == 0 {
		return nil, nil
	}
	whole := []sparse.Range{{Length: sparse.RoundUp(e.Size, blockSize)}}
	if e.Allocated || e.Size < tree.LeastHoles {
		return whole, nil
	}
	file, err := t.Open(e)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if IsSwap(file) {
		return whole, nil
	}
	var data sparse.Map
	err = sparse.Runs(ctx, file, blockSize, func(offset int64, run []byte) error {
		data.Add(sparse.Range{Offset: offset, Length: int64(len(run))}, blockSize)
		return nil
	})
	// A host that compresses makes files look sparse that are not.
	if whole[0].Length-data.Total() < tree.LeastHoles {
		return whole, err
	}
	return data.Ranges, err
}

// LeastSwap is the size of the smallest file that mkswap accepts.
const LeastSwap = 40 << 10

// IsSwap reports whether mkswap has signed a file's first page.
func IsSwap(file io.ReaderAt) bool {
	const signature = "SWAPSPACE2"
	var found [len(signature)]byte
	for _, pageSize := range []int{4 << 10, 16 << 10, 64 << 10} {
		if _, err := file.ReadAt(found[:], int64(pageSize-len(signature))); err == nil && string(found[:]) == signature {
			return true
		}
	}
	return false
}
