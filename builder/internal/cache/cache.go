// Package cache replays a hook's effect on the image when all that the hook
// could have seen is as it was.
//
// What is known before a hook runs (the tree, the hook, its variables) makes
// the key: see key.go. What only running it shows (files read, install scripts
// run, servers asked) is stored with the result and checked at each look-up: see
// inputs.go. Whenever something may have escaped both, the hook runs and
// nothing is stored.
package cache

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/ingot/ingot/builder/internal/cache/network"
	"github.com/ingot/ingot/builder/internal/plan"
	"github.com/ingot/ingot/builder/internal/report"
	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/store/snapshot"
	"github.com/ingot/ingot/internal/store/stepstore"
	"github.com/ingot/ingot/internal/text/secret"
)

// Cache serves one build. A nil *Cache runs every step.
type Cache struct {
	plan.Cache
	Sandbox *chroot.Sandbox
	Report  *report.Reporter
	// Root is the image.
	Root    string
	store   *stepstore.Store
	tree    *snapshot.Tracker
	hooks   *hooksTree
	network *network.Session
	sharing sharing
	ahead   lookAhead
	// stale is set when the tree may differ from what the tracker knows.
	stale     bool
	unscanned unscanned
	// harmless are the processes that built-in hooks left, such as lock holders.
	harmless map[int]bool
	// plantedForHooks is the code that third parties have put in the image, and
	// plantedForAll the part of it that a built-in step might run too.
	plantedForHooks, plantedForAll code

	// history and journal explain the next build's misses, and earlier this one's.
	history stepstore.History
	journal stepstore.Journal
	earlier func() stepstore.Journal
	costs   costs
	// precompressor works towards the qcow2 output.
	precompressor precompressor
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
	Run     func() (Outcome, error)
	// Ask runs the hook with an argument and returns what it printed.
	Ask func(argument string) (string, error)
	// Exec runs another command in the hook's place and environment.
	Exec    func(command []string) error
	Secrets *secret.Mask
}

// Outcome is what only the caller sees of a step that has run.
type Outcome struct {
	Warnings []string
	// Obstacle, if set, is why its result must not be kept.
	Obstacle *buildrecord.Cause
}

// Open starts to follow the build's tree, which must still be empty of mounts.
func Open(p *plan.Plan, sandbox *chroot.Sandbox, reporter *report.Reporter) (*Cache, error) {
	// A second view of the build folder shows what lies beneath later mounts.
	const view = chroot.Dir + "/bare"
	if err := chroot.BindBare(workdir.Build, view); err != nil {
		return nil, err
	}
	// The work began when this was made, which on a busy host may be a while ago.
	empty, err := os.Stat(workdir.Root)
	if err != nil {
		return nil, err
	}
	c := &Cache{
		Cache: p.Cache, Sandbox: sandbox, Report: reporter, Root: workdir.Root,
		store: stepstore.In(p.Cache.Dir), stale: true, harmless: map[int]bool{},
	}
	var lastBuilt string
	lastBuilt, c.history = c.store.FindHistory(c.Lineage...)
	c.history[wholeBuild] = requestInputs(p.Env, p.Set)
	c.journal.ID, c.earlier = rand.Text(), sync.OnceValue(func() stepstore.Journal { return c.store.Journal(lastBuilt) })
	c.network = network.NewSession(c.Offline)
	c.tree = &snapshot.Tracker{
		Dir: view + strings.TrimPrefix(workdir.Root, workdir.Build), Scratch: view + "/staging", Since: empty.ModTime(), Skip: outsideState,
		Author: c.unscanned.authorOf,
	}
	c.tree.Lent.Path = hostResolvConf
	c.tree.Lent.Content, _ = os.ReadFile(hostResolvConf)
	c.hooks = newHooksTree(workdir.Hooks, p.Set)
	c.precompressor.outputs, c.precompressor.dir = p.Outputs, c.store.ClusterDir()
	if err := errors.Join(c.sharing.open(p.Cache), os.Mkdir(c.tree.Scratch, 0o700)); err != nil {
		return nil, err
	}
	c.ahead.start(c.tree, c.history[usedFiles])
	delete(c.history, usedFiles)
	return c, nil
}

const hostResolvConf = "/etc/resolv.conf"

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
	c.sharing.private = c.sharing.private || !s.builtIn || s.holdCredential(s.counted())
	if obstacle := s.obstacle(); obstacle != nil {
		s.rememberUnwatched(obstacle)
		return s.miss([]buildrecord.Cause{*obstacle}, s.runUnwatched)
	}
	if err := c.refresh(); err != nil {
		return err
	}
	c.unscanned = unscanned{{name: step.Name}}
	s.settleKey()
	if s.builtIn {
		defer c.store.Lock(s.key, func() { c.Report.Log("cache: waiting for another build to finish this step") })()
	}
	causes, err := s.replay()
	if causes == nil || err != nil {
		return err
	}
	return s.miss(causes, s.runAndStore)
}

// miss runs a step, and notes what that cost.
func (s *subject) miss(causes []buildrecord.Cause, run func() error) error {
	s.Report.Verdict(buildrecord.Verdict{InImage: s.InImage, Causes: causes})
	started := time.Now()
	err := s.catchUp()
	if err == nil {
		err = run()
	}
	if s.InImage || s.key != "" {
		s.costs.misses = append(s.costs.misses, miss{s.Name, causes, time.Since(started), s.saver(causes[0])})
	}
	return err
}

func (s *subject) runUnwatched() error {
	// A base is a whole system, whose programs name every variable there is.
	plants := !s.builtIn && !s.InImage && path.Dir(s.Name) != "root.d" && path.Dir(s.Name) != "block-device.d" && path.Dir(s.Name) != "cleanup.d"
	if plants {
		if err := s.refresh(); err != nil {
			return err
		}
	}
	s.unscanned.add(s.Name)
	before := s.Sandbox.Others()
	_, err := s.Run()
	s.Touch()
	if s.builtIn && !s.InImage {
		for pid := range s.Sandbox.Others() {
			if _, old := before[pid]; !old {
				s.harmless[pid] = true
			}
		}
	}
	s.notePlantedBy(nil)
	if err != nil || !plants {
		return err
	}
	return s.notePlantedByHost()
}

func (c *Cache) storeFailed(err error) {
	c.sharing.private = true
	if !c.cannotStore {
		c.Report.Warn(fmt.Sprintf("steps cannot be cached: %v; make room there, or choose another folder with --image-cache", err))
	}
	c.cannotStore = true
}

// Close shares what may be shared, prunes the store and, after a good build,
// says what the misses cost.
func (c *Cache) Close(succeeded bool) {
	if c == nil {
		return
	}
	c.Finish()
	c.push()
	_, err := c.store.Prune(c.Limit, time.Time{})
	if err = errors.Join(err, c.store.SaveLineage(c.Lineage, c.history, c.journal)); err != nil {
		c.storeFailed(err)
	}
	if line := c.costs.summary(); succeeded && line != "" {
		c.Report.Notice(line)
	}
}
