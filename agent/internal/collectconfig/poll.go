package collectconfig

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/ingot/ingot/agent/internal/collectcache"
	"github.com/ingot/ingot/agent/internal/collector"
	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/heatconfig"
	"github.com/ingot/ingot/agent/internal/process"
	"github.com/ingot/ingot/agent/internal/statefile"
)

type poller struct {
	*settings
	cache collectcache.Cache
	state collectcache.State
	// foreignState is set if a later release's state must not be overwritten.
	foreignState bool
	// saveErr is why the state could not be saved last time.
	saveErr error
	// arrived says that a source has news before the next poll is due.
	arrived chan struct{}
}

// outcome is what one poll did.
type outcome struct {
	// applied is set if the command ran and succeeded.
	applied bool
	status  int
}

func newPoller(s *settings) *poller {
	p := &poller{settings: s, cache: collectcache.Cache{Dir: s.cacheDir}, arrived: make(chan struct{}, 1)}
	s.sources.Zaqar.Arrived = func() {
		select {
		case p.arrived <- struct{}{}:
		default:
		}
	}
	state, err := p.cache.LoadState()
	if err != nil {
		slog.Warn("starting without the state of earlier polls", "error", err)
		state = collectcache.State{}
	}
	p.state, p.foreignState = state, errors.Is(err, statefile.ErrNewer)
	return p
}

func (p *poller) poll(ctx context.Context) (outcome, error) {
	entries := p.collect(ctx)
	result, err := p.apply(ctx, entries)
	if err != nil || result.status != 0 {
		// A command that fails does not say why, so a write of our own asks the disk.
		heatconfig.DeclineIfFull(ctx, currentDeployments(entries), cmp.Or(err, p.saveErr))
	}
	if err := heatconfig.Settle(ctx, currentDeployments(entries)); err != nil {
		slog.Error("cannot settle earlier deployments", "error", err)
	}
	return result, err
}

// apply stores the entries, and runs the command if they have changed.
func (p *poller) apply(ctx context.Context, entries []collector.Entry) (outcome, error) {
	changed, err := p.cache.Store(entries)
	if err != nil {
		return outcome{}, err
	}
	p.saveState()
	if err := p.sources.Zaqar.Acknowledge(ctx); err != nil {
		slog.Warn(err.Error())
	}
	var paths []string
	for _, entry := range entries {
		paths = append(paths, p.cache.Path(entry.Name))
	}
	// A failed run may have applied part of a change that has since been taken back.
	if len(changed) > 0 || p.state.LastCommand.Status != 0 {
		if err := p.cache.WriteList(paths); err != nil {
			return outcome{}, err
		}
		p.backUp()
	} else if !p.force {
		slog.Debug("no change")
		return outcome{}, nil
	}
	status, err := p.runCommand(ctx, paths)
	if err != nil || status != 0 {
		return outcome{status: status}, err
	}
	err = p.cache.Commit(changed)
	return outcome{applied: err == nil}, err
}

func (p *poller) backUp() {
	if p.backupDir == "" {
		return
	}
	if err := p.cache.BackUp(p.backupDir); err != nil {
		slog.Warn("cannot copy the cache to backup_cachedir", "error", err)
	}
}

func (p *poller) runCommand(ctx context.Context, paths []string) (int, error) {
	slog.Info("running the command", "entries", len(paths))
	cmd := exec.Command("/bin/sh", "-c", p.command)
	cmd.Env = append(os.Environ(), "OS_CONFIG_FILES="+strings.Join(paths, ":"))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	status, err := process.Run(ctx, cmd, 0)
	if err != nil {
		return status, err
	}
	if status != 0 {
		slog.Error("the command failed, and runs again at the next poll", "status", status)
	}
	p.state.LastCommand = collectcache.CommandRun{Finished: time.Now().UTC(), Status: status}
	p.saveState()
	return status, nil
}

func (p *poller) saveState() {
	if p.foreignState {
		return
	}
	if p.saveErr = p.cache.SaveState(p.state); p.saveErr != nil {
		slog.Warn("cannot save the state of this poll", "error", p.saveErr)
	}
}

// currentDeployments returns the list that wins when the entries are merged.
func currentDeployments(entries []collector.Entry) (current []deployment.Deployment) {
	for _, entry := range entries {
		if list, found := entry.Value.Find("deployments"); found {
			current = deployment.List(list)
		}
	}
	return current
}
