package stepregistry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/containers/image/v5/pkg/blobinfocache/none"
	"github.com/containers/image/v5/types"
	"github.com/klauspost/compress/zstd"
	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ingot/ingot/internal/fetch/ociregistry"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// These bound a manifest, in which the oldest results make way. The size is what
// the distribution spec has every registry and client take.
const (
	mostResults  = 8
	manifestSize = 4_000_000
)

// ErrTooLarge concerns one step, and says nothing against the registry.
var ErrTooLarge = errors.New("the list of what it read is too long for a registry's manifest")

// Push sends a result, and reports whether the registry lacked it.
func (r *Repository) Push(ctx context.Context, file stepstore.File) (sent bool, err error) {
	step, err := file.Open()
	if err != nil {
		return false, err
	}
	defer step.Close()
	var others []v1.Descriptor
	present := false
	err = r.exchange(ctx, silence, func(ctx context.Context, _ func()) error {
		return r.withResults(ctx, step.Key, func(_ types.ImageSource, results []result) error {
			for _, result := range results {
				if !slices.Equal(result.record.Inputs, step.Inputs) {
					others = append(others, result.layer)
				} else if result.record.Created.Equal(step.Created) {
					present = true
				}
			}
			return nil
		})
	})
	if err != nil || present {
		return false, err
	}
	// A registry may hash or move a whole layer before it answers.
	const slowestBytesPerSecond = 4 << 20
	return true, r.exchange(ctx, silence+time.Duration(step.Size/slowestBytesPerSecond)*time.Second, func(ctx context.Context, moved func()) error {
		return r.upload(ctx, step, others, moved)
	})
}

func (r *Repository) upload(ctx context.Context, step *stepstore.Step, others []v1.Descriptor, moved func()) error {
	ref, err := r.reference(step.Key)
	if err != nil {
		return err
	}
	destination, err := ref.NewImageDestination(ctx, ociregistry.OwnSettings(r.name))
	if err != nil {
		return err
	}
	defer destination.Close()

	content := compressed(io.NewSectionReader(step.Pack, 0, step.Size))
	defer content.Close()
	layer, err := destination.PutBlob(ctx, reading{content.Read, moved}, types.BlobInfo{Size: -1}, none.NoCache, false)
	if err != nil {
		return err
	}
	empty := []byte("{}")
	config := v1.Descriptor{MediaType: configType, Digest: digest.FromBytes(empty), Size: int64(len(empty))}
	_, err = destination.PutBlob(ctx, bytes.NewReader(empty), types.BlobInfo{Digest: config.Digest, Size: config.Size}, none.NoCache, true)
	if err != nil {
		return err
	}
	record, err := json.Marshal(step.Record)
	if err != nil {
		return err
	}
	own := v1.Descriptor{MediaType: layerType, Digest: layer.Digest, Size: layer.Size, Annotations: map[string]string{recordAnnotation: string(record)}}
	manifest, err := encodeManifest(config, slices.Insert(others, 0, own))
	if err != nil {
		return err
	}
	return destination.PutManifest(ctx, manifest, nil)
}

// encodeManifest keeps as many of the layers, which are newest first, as fit.
func encodeManifest(config v1.Descriptor, layers []v1.Descriptor) ([]byte, error) {
	for count := min(len(layers), mostResults); count > 0; count-- {
		manifest, err := json.Marshal(v1.Manifest{
			Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: v1.MediaTypeImageManifest, Config: config, Layers: layers[:count],
		})
		if err != nil || len(manifest) <= manifestSize {
			return manifest, err
		}
	}
	return nil, ErrTooLarge
}

func compressed(content io.Reader) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		encoder, err := zstd.NewWriter(writer, zstd.WithEncoderLevel(zstd.SpeedFastest))
		if err == nil {
			_, err = encoder.ReadFrom(content)
			err = cmp.Or(err, encoder.Close())
		}
		writer.CloseWithError(err)
	}()
	return reader
}
