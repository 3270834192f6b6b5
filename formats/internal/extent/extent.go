// Package extent describes a disk as a sorted list of ranges, each of which
// names the file that holds its bytes. What no range covers is zeros.
//
// The content of an image's files is thus never copied into a raw disk: each
// output reads it from the tree, and only if it has to.
package extent

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/ingot/ingot/formats/internal/filesystem/subtree"
	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/tree"
)

const blockSize = 4 << 10

// Source is where extents find their bytes: in an open File, or else in the
// files of a Part.
type Source struct {
	File io.ReaderAt
	Part *subtree.Part
}

// Extent is a range of a disk, and the place of its bytes.
type Extent struct {
	sparse.Range
	Source *Source
	Entry  *tree.Entry // nil for metadata
	From   int64       // the offset in the file
}

// Within returns the part of the extent that lies in a range, which it must touch.
func (e Extent) Within(r sparse.Range) Extent {
	start, end := max(e.Offset, r.Offset), min(e.End(), r.End())
	e.Range, e.From = sparse.Range{Offset: start, Length: end - start}, e.From+start-e.Offset
	return e
}

// List is extents that do not overlap.
type List []Extent

// Sort puts the list in the order of the disk.
func (l List) Sort() {
	slices.SortFunc(l, func(a, b Extent) int { return cmp.Compare(a.Offset, b.Offset) })
}

// touching returns the extents of a sorted list that have bytes in a range.
func (l List) touching(r sparse.Range) List {
	first, _ := slices.BinarySearchFunc(l, r.Offset, func(e Extent, offset int64) int { return cmp.Compare(e.End()-1, offset) })
	last := first
	for last < len(l) && l[last].Offset < r.End() {
		last++
	}
	return l[first:last]
}

// Over returns the list, sorted, with the bytes of a file in its gaps. Blocks
// of zeros are left out, so it does not matter how the host stores the file.
func (l List) Over(ctx context.Context, file *os.File) (List, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	l.Sort()
	source, below := &Source{File: file}, List{}
	add := func(start, end int64) {
		if start < end {
			below = append(below, Extent{Range: sparse.Range{Offset: start, Length: end - start}, Source: source, From: start})
		}
	}
	err = sparse.Runs(ctx, file, blockSize, func(offset int64, data []byte) error {
		run := sparse.Range{Offset: offset, Length: min(int64(len(data)), info.Size()-offset)}
		for _, above := range l.touching(run) {
			add(offset, above.Offset)
			offset = above.End()
		}
		add(offset, run.End())
		return nil
	})
	l = append(l, below...)
	l.Sort()
	return l, err
}
