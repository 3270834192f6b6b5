// Package container turns a container image into a directory, with no engine.
//
// containers/image speaks to registries and reads archives. What it hands over
// is verified against its digest and kept in a store, and only read from
// there, so an offline build takes the same path as any other. Resolve is
// cheap and says which image a name stands for; Unpack does the work.
package container

import (
	"context"
	"fmt"
	"io"
	"os"

	v1 "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"

	"github.com/ingot/ingot/internal/fetch/retry"
	"github.com/ingot/ingot/internal/read/unpack"
)

const parallelDownloads = 3

// Request says which image to get.
type Request struct {
	// Image starts with docker://, oci:, oci-archive: or docker-archive:.
	// Any other name is taken to be in a registry.
	Image string
	// Arch is in either spelling, such as amd64 or x86_64.
	Arch     string
	CacheDir string
	// ScratchDir holds the blobs of a local image until Close. The default is
	// the system's temporary directory.
	ScratchDir string
	// Offline takes a registry's image from the cache.
	Offline bool
	// Progress, if set, returns the download.Request.Progress for a layer.
	// Layers download side by side.
	Progress func(name string) func(done, total int64)
	Policy   retry.Policy
}

// Image is one platform's image. It must be closed.
type Image struct {
	// Digest is that of the manifest, and so stands for all the content.
	Digest string

	source *source
	layers []v1.Descriptor
}

// Resolve finds the image for the architecture, and fetches no layer.
func Resolve(ctx context.Context, req Request) (*Image, error) {
	src, err := newSource(req)
	if err != nil {
		return nil, err
	}
	img := &Image{source: src}
	if err := img.resolve(ctx); err != nil {
		img.Close()
		return nil, src.explain(err)
	}
	return img, nil
}

// Close ends connections and removes scratch files.
func (img *Image) Close() { img.source.close() }

// Unpack applies the layers to dir.
func (img *Image) Unpack(ctx context.Context, dir string) error {
	w, err := unpack.NewWriter(dir, unpack.Options{Whiteouts: true})
	if err != nil {
		return err
	}
	if err := img.eachLayer(ctx, w.Layer); err != nil {
		return err
	}
	return w.Close()
}

// eachLayer reads the layers in order, each while later ones still download.
func (img *Image) eachLayer(ctx context.Context, read func(layer io.Reader) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads + 1)
	paths := make([]chan string, len(img.layers))
	for i := range paths {
		paths[i] = make(chan string, 1)
	}
	group.Go(func() error { return readLayers(ctx, paths, read) })
	for i, layer := range img.layers {
		group.Go(func() error {
			path, err := img.source.blob(ctx, layer, fmt.Sprintf("layer %d of %d", i+1, len(paths)))
			if err == nil {
				paths[i] <- path
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return img.source.explain(err)
	}
	return nil
}

func readLayers(ctx context.Context, paths []chan string, read func(io.Reader) error) error {
	for i, fetched := range paths {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case path := <-fetched:
			if err := readLayer(path, read); err != nil {
				return fmt.Errorf("layer %d: %w", i+1, err)
			}
		}
	}
	return nil
}

func readLayer(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(file)
}
