package stepregistry

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/containers/image/v5/pkg/blobinfocache/none"
	"github.com/containers/image/v5/types"
	"github.com/klauspost/compress/zstd"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ingot/ingot/internal/store/snapshot"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// Pull copies the newest usable result for a key into the store. It returns
// nil if there is none.
func (r *Repository) Pull(ctx context.Context, key string, usable func(*stepstore.Record) bool, store *stepstore.Store) (file *stepstore.File, err error) {
	err = r.exchange(ctx, silence, func(ctx context.Context, moved func()) error {
		return r.withResults(ctx, key, func(source types.ImageSource, results []result) error {
			for _, result := range results {
				if usable(&result.record) {
					file, err = download(ctx, source, result.layer, store, moved)
					return err
				}
			}
			return nil
		})
	})
	return file, err
}

func download(ctx context.Context, source types.ImageSource, layer v1.Descriptor, store *stepstore.Store, moved func()) (*stepstore.File, error) {
	blob, _, err := source.GetBlob(ctx, types.BlobInfo{Digest: layer.Digest, Size: layer.Size}, none.NoCache)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	verifier := layer.Digest.Verifier()
	content, err := zstd.NewReader(reading{moved: moved, read: func(p []byte) (int, error) {
		n, err := blob.Read(p)
		_, _ = verifier.Write(p[:n])
		// This fails the import, before the file gets its name.
		if errors.Is(err, io.EOF) && !verifier.Verified() {
			err = fmt.Errorf("the blob %s: %w", layer.Digest, snapshot.ErrDamaged)
		}
		return n, err
	}})
	if err != nil {
		return nil, err
	}
	defer content.Close()
	file, err := store.Import(content)
	if err != nil {
		return nil, err
	}
	return &file, nil
}
