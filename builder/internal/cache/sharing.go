package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ingot/ingot/builder/internal/cache/network"
	"github.com/ingot/ingot/builder/internal/plan"
	"github.com/ingot/ingot/internal/store/stepregistry"
	"github.com/ingot/ingot/internal/store/stepstore"
	"github.com/ingot/ingot/internal/text/secret"
)

// sharing is where steps come from and go to, besides the local store.
type sharing struct {
	from []*stepregistry.Repository
	to   *stepregistry.Repository
	// private is set from the first step that may have handled a secret.
	private bool
	toPush  []stepstore.File
}

func (s *sharing) open(settings plan.Cache) (err error) {
	for _, text := range settings.From {
		repository, err := stepregistry.Parse(text)
		if err != nil {
			return err
		}
		s.from = append(s.from, repository)
	}
	if settings.To != "" {
		s.to, err = stepregistry.Parse(settings.To)
	}
	return err
}

// offer has a result pushed, unless it or one before it may hold a secret.
func (s *subject) offer(file stepstore.File, record *stepstore.Record) {
	s.sharing.private = s.sharing.private || record.Downloaded || slices.ContainsFunc(record.Inputs, s.isPrivate)
	if !s.sharing.private || s.PushAll {
		s.sharing.toPush = append(s.sharing.toPush, file)
	}
}

// isPrivate reports whether an input is the user's own, and so may be secret.
func (s *subject) isPrivate(input stepstore.Input) bool {
	switch input.Kind {
	case kindFile:
		return !s.hooks.isBuiltIn(input.Name)
	case network.Kind:
		return network.IsPrivate(input)
	}
	return s.holdCredential(s.variablesOf(input))
}

func (s *subject) holdCredential(variables []string) bool {
	return slices.ContainsFunc(variables, func(name string) bool {
		return secret.IsVariable(name, s.env)
	})
}

// pull never fails a build: without the registry, the step runs.
func (s *subject) pull() []stepstore.File {
	if s.Offline {
		return nil
	}
	usable := func(record *stepstore.Record) bool { return s.outdated(record) == nil }
	for _, remote := range slices.Clone(s.sharing.from) {
		file, err := remote.Pull(context.Background(), s.key, usable, s.store)
		if err != nil {
			s.Report.Warn(fmt.Sprintf("--cache-from %s is not used any further: %v", remote, err))
			s.sharing.from = slices.DeleteFunc(s.sharing.from, func(other *stepregistry.Repository) bool { return other == remote })
		} else if file != nil {
			s.Report.Log("cache: " + s.Name + ": fetched from " + remote.String())
			return []stepstore.File{*file}
		}
	}
	return nil
}

func (c *Cache) push() {
	remote := c.sharing.to
	if remote == nil {
		return
	}
	const parallelPushes = 4
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(parallelPushes)
	var sent atomic.Int32
	for _, file := range c.sharing.toPush {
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
	c.Report.Log(fmt.Sprintf("cache: pushed %d of %d shareable steps to %s", sent.Load(), len(c.sharing.toPush), remote))
}
