package ociimage

import (
	"context"

	"github.com/containers/image/v5/docker"
	"github.com/containers/image/v5/types"

	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/fetch/ociregistry"
)

// Push uploads the image's blobs. The tag moves only when finish is called.
// Credentials come from where docker login and podman login put them.
func (i Image) Push(ctx context.Context, target Target, t *tree.Tree, progress func(done, total int64)) (finish func() error, err error) {
	p, err := i.pack(ctx, t, true, progress)
	if err != nil {
		return nil, err
	}
	defer p.remove()
	if err := target.retry(ctx, p.putBlobs); err != nil {
		return nil, err
	}
	return func() error {
		return target.retry(context.WithoutCancel(ctx), func(ctx context.Context, destination types.ImageDestination, _ func()) error {
			return p.commit(ctx, destination)
		})
	}, nil
}

// An exchange calls moved while it makes progress.
type exchange func(ctx context.Context, destination types.ImageDestination, moved func()) error

func (t Target) retry(ctx context.Context, act exchange) error {
	ref, err := docker.NewReference(t.name)
	if err != nil {
		return err
	}
	return ociregistry.Retry(ctx, func(ctx context.Context, moved func()) error {
		destination, err := ref.NewImageDestination(ctx, ociregistry.OwnSettings(t.name))
		if err != nil {
			return err
		}
		defer destination.Close()
		return act(ctx, destination, moved)
	})
}
