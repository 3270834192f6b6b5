package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ingot/ingot/internal/store/stepregistry"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// Sharing says where steps come from and go to, besides the local store.
type Sharing struct {
	From []*stepregistry.Repository
	To   *stepregistry.Repository
	// PushAll includes the steps that may hold a secret.
	PushAll bool
}

// pull never fails a build: without the registry, the step runs.
func (c *Cache) pull(s *subject) []stepstore.File {
	if c.Offline {
		return nil
	}
	usable := func(record *stepstore.Record) bool { return s.outdated(record) == "" }
	for _, remote := range slices.Clone(c.Sharing.From) {
		file, err := remote.Pull(context.Background(), s.key, usable, c.Store)
		if err != nil {
			c.Report.Warn(fmt.Sprintf("--cache-from %s is not used any further: %v", remote, err))
			c.Sharing.From = slices.DeleteFunc(c.Sharing.From, func(other *stepregistry.Repository) bool { return other == remote })
		} else if file != nil {
			c.Report.Log("cache: " + s.Name + ": fetched from " + remote.String())
			return []stepstore.File{*file}
		}
	}
	return nil
}

func (c *Cache) push() {
	remote := c.Sharing.To
	if remote == nil {
		return
	}
	const parallelPushes = 4
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(parallelPushes)
	var sent atomic.Int32
	for _, file := range c.toPush {
		group.Go(func() error {
			isNew, err := remote.Push(ctx, file)
			if errors.Is(err, stepregistry.ErrTooLarge) {
				c.Report.Warn(fmt.Sprintf("a step is not pushed to %s: %v", remote, err))
				return nil
			}
			if isNew {
				sent.Add(1)
			}
			// Another build may have pruned it.
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		c.Report.Warn(fmt.Sprintf("--cache-to %s failed: %v", remote, err))
		return
	}
	c.Report.Log(fmt.Sprintf("cache: pushed %d of %d shareable steps to %s", sent.Load(), len(c.toPush), remote))
}
