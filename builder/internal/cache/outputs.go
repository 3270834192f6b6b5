package cache

import (
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/store/snapshot"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// outputStep names the stored disk images in listings.
const outputStep = "disk images"

// OutputKey identifies the disk images that the tree, as it is now, gives with
// these settings.
func (c *Cache) OutputKey(settings ...any) (string, error) {
	if c == nil {
		return "", nil
	}
	tree, err := c.TreeDigest()
	return digest(outputStep, tree, digest(settings...)), err
}

// ReuseOutputs fills the set's disk images from an earlier build, if it can.
func (c *Cache) ReuseOutputs(key string, outputs *output.Set) bool {
	if c == nil {
		return false
	}
	for _, file := range c.Store.Find(key) {
		err := reuse(file, outputs)
		if err == nil {
			file.MarkUsed()
			return true
		}
		if errors.Is(err, snapshot.ErrDamaged) {
			_ = file.Remove()
		}
	}
	return false
}

func reuse(file stepstore.File, outputs *output.Set) error {
	stored, err := file.Open()
	if err != nil {
		return err
	}
	defer stored.Close()
	diff, err := stored.Diff()
	if err != nil {
		return err
	}
	return outputs.CopyDisk(func(format string, into *os.File) error {
		i := slices.IndexFunc(diff.Changed, func(node snapshot.Node) bool { return node.Path == format })
		if i < 0 {
			return os.ErrNotExist
		}
		return diff.Changed[i].Content.Extract(stored.Pack, into)
	})
}

// KeepOutputs stores the disk images that the set has written.
func (c *Cache) KeepOutputs(key string, outputs *output.Set) {
	if c == nil {
		return
	}
	if err := c.keepOutputs(key, outputs.DiskFiles()); err != nil {
		c.storeFailed(err)
	}
}

func (c *Cache) keepOutputs(key string, files map[string]*os.File) error {
	draft, err := c.Store.Create()
	if err != nil {
		return err
	}
	defer draft.Discard()
	diff := &snapshot.Diff{}
	for _, format := range slices.Sorted(maps.Keys(files)) {
		content, err := draft.Add(files[format])
		if err != nil {
			return err
		}
		diff.Changed = append(diff.Changed, snapshot.Node{Path: format, Mode: unix.S_IFREG, Content: content})
	}
	_, err = draft.Commit(stepstore.Record{Key: key, Step: outputStep, Created: time.Now()}, diff)
	return err
}
