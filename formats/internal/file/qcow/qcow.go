// Package qcow writes a disk as a QEMU copy-on-write image.
//
// Every cluster is compressed by itself, so all cores work at once while one
// goroutine appends the results in guest order. Holes are never read and
// clusters of zeros are not stored: the bytes written depend on the disk's
// content and the options alone. A cluster does not depend on its address, so
// one that a store remembers is copied and its files are not read.
//
// The file holds the header, the L1 table, the data with each L2 table after
// the clusters it maps, and last the reference counts. The format is described
// in QEMU's docs/interop/qcow2.rst.
package qcow

import (
	"context"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/internal/store/clusterstore"
)

const (
	// batchSize is the share of the disk that a worker takes at a time.
	batchSize = 512 << 10
	// bufferBudget bounds the memory of batches in flight, and so the number
	// of workers on a very large host.
	bufferBudget = 48 << 20
)

// Write converts disk into the empty file out. With a Store, it returns a key
// that stands for the bytes of the image.
func Write(ctx context.Context, out io.WriterAt, disk *extent.Disk, options Options) (identity clusterstore.Key, err error) {
	if err := options.Validate(); err != nil {
		return identity, err
	}
	options = options.withDefaults()
	img, err := newImage(out, disk.Size, options)
	if err != nil {
		return identity, err
	}
	c := converter{options: options, disk: disk, data: disk.Map(options.ClusterSize), image: img, recipe: newRecipe(disk.Size, options.Version)}
	if err := c.run(ctx); err != nil {
		return identity, err
	}
	if options.Store != nil {
		keys := newKeyer(options)
		if identity = keys.key(ofImage, c.recipe); options.Key != "" {
			options.Store.Put(keys.recipeKey(options), c.recipe)
		}
	}
	return identity, img.finish()
}

// batch is a run of clusters on its way through a worker.
type batch struct {
	sparse.Range
	buffer   []byte
	clusters []cluster // whose bytes are in buffer
	packed   chan struct{}
}

type converter struct {
	options Options
	disk    *extent.Disk
	data    sparse.Map
	image   *image
	recipe  recipe
}

func (c *converter) run(ctx context.Context) error {
	size := max(batchSize, c.options.ClusterSize)
	workers := c.options.Workers
	if workers == 0 {
		workers = min(runtime.GOMAXPROCS(0), int(bufferBudget/(3*size)))
	}
	// Spare batches let fast workers go on while a slow one holds up the order.
	depth := 2*workers + 2
	free, work, ordered := make(chan *batch, depth), make(chan *batch, depth), make(chan *batch, depth)
	for range depth {
		free <- &batch{buffer: make([]byte, size), packed: make(chan struct{}, 1)}
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error { return c.pack(work) })
	}
	group.Go(func() error { return c.store(groupCtx, ordered, free) })
	c.deal(groupCtx, size, free, work, ordered)
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func (c *converter) deal(ctx context.Context, size int64, free <-chan *batch, work, ordered chan<- *batch) {
	defer close(work)
	defer close(ordered)
	for piece := range c.data.Pieces(size) {
		select {
		case b := <-free:
			b.Range = piece
			ordered <- b
			work <- b
		case <-ctx.Done():
			return
		}
	}
}

func (c *converter) pack(work <-chan *batch) error {
	p, err := newPacker(c.disk, c.options)
	if err != nil {
		return err
	}
	defer p.reader.Close()
	size := c.options.ClusterSize
	for b := range work {
		b.clusters = b.clusters[:0]
		for start := int64(0); start < b.Length; start += size {
			packed, err := p.pack(b.Offset+start, b.buffer[start:start+size:start+size])
			if err != nil {
				return err
			}
			b.clusters = append(b.clusters, packed)
		}
		b.packed <- struct{}{}
	}
	return nil
}

func (c *converter) add(guest int64, packed cluster) error {
	if packed.fresh {
		c.options.Store.Put(packed.key, packed.stored)
	}
	if c.options.Store != nil && len(packed.stored) > 0 {
		c.recipe.add(guest, packed.key)
	}
	return c.image.add(guest, packed.stored)
}

func (c *converter) store(ctx context.Context, ordered <-chan *batch, free chan<- *batch) error {
	done, total := int64(0), c.data.Total()
	for b := range ordered {
		select {
		case <-b.packed:
		case <-ctx.Done():
			return ctx.Err()
		}
		for i, packed := range b.clusters {
			if err := c.add(b.Offset/c.options.ClusterSize+int64(i), packed); err != nil {
				return err
			}
		}
		if done += b.Length; c.options.Progress != nil {
			c.options.Progress(done, total)
		}
		free <- b
	}
	return nil
}
