// Package cache replays a hook's effect on the image when all that the hook
// could have seen is as it was.
//
// What is known before a hook runs (the tree, the hook, its variables) makes
// the key. What only running it shows (files read, repositories asked) is
// stored with the result and checked at each look-up. Whenever something may
// have escaped both, the hook runs and nothing is stored.
package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/store/snapshot"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// Reporter hears what the cache decides.
type Reporter interface {
	Log(line string)
	Warn(text string)
	// Note says why the current step did or did not run.
	Note(text string)
}

// Config is what the cache needs of a build.
type Config struct {
	Store   *stepstore.Store
	Sandbox *chroot.Sandbox
	Set     *elements.Set
	Report  Reporter
	// BuildDir holds Root, the image, and HooksDir, the merged hooks tree.
	BuildDir, Root, HooksDir string
	// Image tells this image's history from those of others.
	Image string
	// Limit is the size to which Close prunes the store.
	Limit int64
	// MaxAge is how long downloads and package indexes are taken on trust.
	MaxAge time.Duration
	// Offline trusts package indexes of any age.
	Offline bool
	Sharing Sharing
}

// Cache serves one build. A nil *Cache runs every step.
type Cache struct {
	Config
	tree    *snapshot.Tracker
	hooks   *hooksTree
	indexes indexDigests
	history stepstore.History
	// stale is set when the tree may differ from what the tracker knows.
	stale bool
	// harmless are the processes that built-in hooks left, such as lock holders.
	harmless map[int]bool
	// private is set from the first step that may have handled a secret.
	private bool
	toPush  []stepstore.File
	// cannotStore keeps the store's failure from being repeated at each step.
	cannotStore bool
}

// Step is one hook, as it is about to run.
type Step struct {
	// Name is the hook's path in the hooks tree, or else names a Command.
	Name    string
	Command []string
	// InImage is set unless the hook runs on the host.
	InImage bool
	Env     []string
	Umask   int
	Dir     string
	// Run runs the hook and returns the warnings that it gave.
	Run func() (warnings []string, err error)
	// Ask runs the hook with an argument and returns what it printed.
	Ask func(argument string) (string, error)
}

// Open starts to follow the build's tree, which must still be empty of mounts.
func Open(config Config) (*Cache, error) {
	// A second view of the build folder shows what lies beneath later mounts.
	const view = chroot.Dir + "/bare"
	if err := chroot.BindBare(config.BuildDir, view); err != nil {
		return nil, err
	}
	c := &Cache{Config: config, stale: true, harmless: map[int]bool{}, history: config.Store.History(config.Image)}
	c.indexes.known = new(sync.Map)
	c.tree = &snapshot.Tracker{
		Dir: view + config.Root[len(config.BuildDir):], Scratch: view + "/staging", Since: time.Now(), Skip: outsideState,
	}
	c.tree.Lent.Path = hostResolvConf
	c.tree.Lent.Content, _ = os.ReadFile(hostResolvConf)
	c.hooks = newHooksTree(config.HooksDir, config.Set)
	return c, os.Mkdir(c.tree.Scratch, 0o700)
}

const hostResolvConf = "/etc/resolv.conf"

// outsideState picks the builder's mount point, and two large files that apt
// rewrites at every run and remakes when they are missing.
func outsideState(path string) bool {
	return path == hooksMountPoint || path == "/var/cache/apt/pkgcache.bin" || path == "/var/cache/apt/srcpkgcache.bin"
}

// Touch says that something besides a step may have changed the tree.
func (c *Cache) Touch() {
	if c != nil {
		c.stale, c.hooks.stale = true, true
	}
}

// TreeDigest identifies the image's files as they are now.
func (c *Cache) TreeDigest() (string, error) {
	if err := c.refresh(); err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", c.tree.Digest(nil)), nil
}

// ContentHash returns a file's SHA-256 as of the last TreeDigest, if it is known.
func (c *Cache) ContentHash(path string) ([32]byte, bool) {
	if c == nil {
		return [32]byte{}, false
	}
	return c.tree.ContentHash(path)
}

// ForgetTree frees the list of the image's files, once no step is left to run.
func (c *Cache) ForgetTree() {
	if c != nil {
		c.tree = nil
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

// Do brings about a step's effect, by replaying it if that is safe.
func (c *Cache) Do(step Step) error {
	if c == nil {
		_, err := step.Run()
		return err
	}
	s, err := c.examine(step)
	if err != nil {
		return err
	}
	c.private = c.private || !s.builtIn || s.seesCredential()
	if why, cacheable := s.eligible(); !cacheable {
		if why != "" {
			c.Report.Note("runs because " + why)
		}
		return c.runUnwatched(s)
	}
	if err := c.refresh(); err != nil {
		return err
	}
	s.settleKey()
	if s.builtIn {
		defer c.Store.Lock(s.key, func() { c.Report.Log("cache: waiting for another build to finish this step") })()
	}
	why, err := c.replay(s)
	if why == "" || err != nil {
		return err
	}
	c.Report.Note("runs because " + why)
	return c.runAndStore(s)
}

func (c *Cache) runUnwatched(s *subject) error {
	defer c.Touch()
	before := c.Sandbox.Others()
	_, err := s.Run()
	if s.builtIn && !s.InImage {
		for pid := range c.Sandbox.Others() {
			if _, old := before[pid]; !old {
				c.harmless[pid] = true
			}
		}
	}
	return err
}

// replay applies a stored result, or says why there is none to apply.
func (c *Cache) replay(s *subject) (why string, err error) {
	reasons, err := c.replayAny(s, c.Store.Find(s.key))
	if reasons != nil && err == nil {
		if pulled := c.pull(s); pulled != nil {
			reasons, err = c.replayAny(s, pulled)
		}
	}
	switch {
	case reasons == nil || err != nil:
		return "", err
	case len(reasons) > 0:
		return reasons[0], nil
	}
	return explain(c.history[s.Name], s.inputs), nil
}

// replayAny returns nil if it applied one of the files, else why not for each.
func (c *Cache) replayAny(s *subject, files []stepstore.File) ([]string, error) {
	reasons := []string{}
	for _, file := range files {
		why, err := c.replayFile(s, file)
		switch {
		case errors.Is(err, snapshot.ErrDamaged):
			why = "its stored result was damaged"
			_ = file.Remove()
		case errors.Is(err, snapshot.ErrUntouched), errors.Is(err, fs.ErrNotExist):
			why = "its stored result cannot be used: " + err.Error()
		case err != nil || why == "":
			return nil, err
		}
		reasons = append(reasons, why)
	}
	return reasons, nil
}

func (c *Cache) replayFile(s *subject, file stepstore.File) (why string, err error) {
	stored, err := file.Open()
	if err != nil {
		return "", errors.Join(err, snapshot.ErrUntouched)
	}
	defer stored.Close()
	if why := s.outdated(&stored.Record); why != "" {
		return why, nil
	}
	diff, err := stored.Diff()
	if err != nil {
		return "", errors.Join(err, snapshot.ErrUntouched)
	}
	if err := c.tree.Apply(diff, stored.Pack); err != nil {
		return "", err
	}
	file.MarkUsed()
	c.Report.Note("cached")
	for _, warning := range stored.Warnings {
		c.Report.Warn(warning)
	}
	c.used(s, file, stored.Inputs)
	return "", nil
}

func (c *Cache) runAndStore(s *subject) error {
	c.history[s.Name] = s.inputs
	record, why, err := s.runWatched()
	if err != nil || why != "" {
		c.Touch()
		if err == nil {
			c.Report.Log("cache: not keeping " + s.Name + ", because " + why)
			c.history[s.Name] = append(s.inputs, stepstore.Input{Kind: kindObstacle, Name: why})
			c.private = true
		}
		return err
	}
	draft, err := c.Store.Create()
	if err != nil {
		c.Touch()
		c.storeFailed(err)
		return nil
	}
	defer draft.Discard()
	diff, err := c.tree.Scan(&draft.Pack)
	if err != nil {
		return err
	}
	file, err := draft.Commit(*record, diff)
	if err != nil {
		c.storeFailed(err)
		return nil
	}
	c.used(s, file, record.Inputs)
	return nil
}

func (c *Cache) storeFailed(err error) {
	c.private = true
	if !c.cannotStore {
		c.Report.Warn(fmt.Sprintf("steps cannot be cached: %v; make room there, or choose another folder with --image-cache", err))
	}
	c.cannotStore = true
}

// used notes a result that is part of this build.
func (c *Cache) used(s *subject, file stepstore.File, inputs []stepstore.Input) {
	c.history[s.Name] = s.inputs
	for _, input := range inputs {
		c.private = c.private || s.isPrivate(input)
	}
	if !c.private || c.Sharing.PushAll {
		c.toPush = append(c.toPush, file)
	}
}

// Close shares what may be shared, and prunes the store.
func (c *Cache) Close() {
	if c == nil {
		return
	}
	c.push()
	_, err := c.Store.Prune(c.Limit, time.Time{})
	if err = errors.Join(err, c.Store.SaveHistory(c.Image, c.history)); err != nil {
		c.storeFailed(err)
	}
}
