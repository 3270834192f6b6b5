package mkfs

import (
	"context"
	"slices"

	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/formats/internal/filesystem/placement"
	"github.com/ingot/ingot/formats/tree"
)

// BlockSize is the unit in which content is placed.
const BlockSize = 4096

// PlaceFiles finds room in a space for each regular file of more than inline
// bytes, and fills in its Runs. The space then starts a cluster, for metadata.
func (j *Job) PlaceFiles(ctx context.Context, inodes []*Inode, space *placement.Space, inline int64) error {
	j.content = slices.Grow(j.content, len(inodes))
	for _, inode := range inodes {
		if inode.Type != tree.Regular || inode.Size <= inline {
			continue
		}
		blocks, err := placement.Blocks(ctx, j.Content, inode.Entry, BlockSize)
		if err == nil {
			inode.Runs, err = space.File(inode.Path, blocks)
		}
		if err != nil {
			return j.Content.Explain(inode.Entry, err)
		}
		for _, run := range inode.Runs {
			j.AddContent(inode.Entry, run)
		}
	}
	space.StartCluster()
	return ctx.Err()
}

// AddContent records where a part of a file lies.
func (j *Job) AddContent(e *tree.Entry, run placement.Run) {
	if j.source == nil {
		j.source = &extent.Source{Part: j.Content}
	}
	run.Length = min(run.Length, e.Size-run.From)
	j.content = append(j.content, extent.Extent{Range: run.Range, Source: j.source, Entry: e, From: run.From})
}

// Extents returns the filesystem, once it is written, from its own start.
func (j *Job) Extents(ctx context.Context) (extent.List, error) {
	return j.content.Over(ctx, j.Volume)
}
