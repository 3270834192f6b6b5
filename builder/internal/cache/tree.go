package cache

import (
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/store/snapshot"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// outsideState picks the builder's mount point, the proxy that apt borrows, and
// two large files that apt rewrites at every run and remakes when they are missing.
func outsideState(path string) bool {
	switch path {
	case hooksMountPoint, "/etc/apt/apt.conf.d/60img-build-proxy", "/var/cache/apt/pkgcache.bin", "/var/cache/apt/srcpkgcache.bin":
		return true
	}
	return false
}

// Touch says that something besides a step may have changed the tree.
func (c *Cache) Touch() {
	if c != nil {
		c.stale, c.hooks.stale = true, true
	}
}

func (c *Cache) refresh() error {
	if !c.stale {
		return nil
	}
	c.stale = false
	_, err := c.tree.Scan(nil)
	return err
}

// TreeDigest identifies the image's files as they are now.
func (c *Cache) TreeDigest() (string, error) {
	c.Touch()
	err := c.refresh()
	return fmt.Sprintf("%x", c.tree.Digest(nil)), err
}

// List lists the image, in which nothing may be mounted, with the hashes that
// the cache knows. It also returns the TreeDigest.
func (c *Cache) List() (files *tree.Tree, digest string, err error) {
	var both errgroup.Group
	both.Go(func() (err error) { digest, err = c.TreeDigest(); return err })
	both.Go(func() (err error) { files, err = tree.Scan(workdir.Root); return err })
	if err := both.Wait(); err != nil {
		return nil, "", err
	}
	for i := range files.Entries {
		// To the cache, a device node is an empty file.
		if e := &files.Entries[i]; e.Type == tree.Regular {
			e.SHA256, _ = c.tree.ContentHash(e.Path)
		}
	}
	return files, digest, nil
}

// Finish frees the cache's list of files and its core, once no step is left to run.
func (c *Cache) Finish() {
	if c != nil && c.tree != nil {
		c.ahead.stop()
		c.journal.Changes, c.tree = c.tree.Journal, nil
		c.precompressor.stop()
	}
}

// notePlantedByHost reads the files that a third party's hook has just put in
// the image, since later steps may run them.
func (c *Cache) notePlantedByHost() error {
	var planting sync.Mutex
	_, err := c.tree.ScanEach(nil, func(node *snapshot.Node) {
		if node.Mode&unix.S_IFMT == unix.S_IFREG {
			planted := readCode(node.Path, readText(c.tree.Dir+node.Path))
			planting.Lock()
			defer planting.Unlock()
			c.plant(planted, true)
		}
	})
	c.stale = err != nil
	return err
}

// notePlantedBy does the same for a step, from what it names and has opened.
func (s *subject) notePlantedBy(inputs []stepstore.Input) {
	s.plant(code{words: s.foreign.deferred}, false)
	for _, input := range inputs {
		// A program in bin/ is part of each step that names it.
		if input.Kind == kindFile && !strings.HasPrefix(input.Name, binDir+"/") && !s.hooks.isBuiltIn(input.Name) {
			s.plant(s.hooks.read(input.Name).code, strings.HasPrefix(input.Name, staticDir+"/etc/"))
		}
	}
}

// plant notes code in the image. Package tools run only what is among their settings.
func (c *Cache) plant(planted code, forPackageTools bool) {
	c.plantedForHooks.add(planted)
	if forPackageTools {
		c.plantedForAll.add(planted)
	}
}
