package netconfig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/agent/internal/netconfig/change"
	"github.com/ingot/ingot/agent/internal/netconfig/hardware"
	"github.com/ingot/ingot/agent/internal/netconfig/model"
	"github.com/ingot/ingot/agent/internal/netconfig/nics"
	"github.com/ingot/ingot/agent/internal/netconfig/provider"
	"github.com/ingot/ingot/agent/internal/netconfig/reach"
)

// job is one run of the command. Its steps return the detailed exit status.
type job struct {
	options
	sysfs  string
	stdout io.Writer
	host   *nics.Host
}

func (j *job) run(ctx context.Context) (int, error) {
	if j.listNICs {
		return j.printNICs()
	}
	if j.setUpCards && !j.noop && !j.noActivate {
		return j.restoreCards(ctx)
	}
	if j.noop {
		return j.preview()
	}
	// Recovery comes first: it may bring back the links by which cards are numbered.
	transaction, err := change.Begin(ctx, change.Options{Root: j.root, Activate: !j.noActivate, SetUpCards: j.kernel().Change})
	if err != nil {
		return exitError, err
	}
	defer transaction.Close()
	if j.recover || j.setUpCards {
		return 0, nil
	}
	w, status, err := j.prepare()
	if err == nil && !j.noActivate {
		w, status, err = j.provideFunctions(ctx, w)
	}
	if err != nil || !changes(w.plans) {
		return status, err
	}
	endpoints := j.endpoints(ctx)
	status, err = j.apply(ctx, transaction, w.stages, w.plans, endpoints)
	if status == exitNetworkFailed && w.fallback != nil && ctx.Err() == nil {
		slog.Error(err.Error())
		return j.fallBack(ctx, transaction, w.fallback, endpoints)
	}
	return status, err
}

func (j *job) kernel() hardware.Kernel { return hardware.Kernel{Net: j.sysfs, Run: change.Run} }

func (j *job) restoreCards(ctx context.Context) (int, error) {
	files, err := provider.ReadShared(j.root)
	if err == nil {
		err = j.kernel().Change(ctx, nil, files)
	}
	if err != nil {
		return exitError, err
	}
	return 0, nil
}

// provideFunctions makes the virtual functions, and plans again with their real names.
func (j *job) provideFunctions(ctx context.Context, w work) (work, int, error) {
	again := false
	for _, s := range slices.Concat(w.stages, w.fallback) {
		if s.config == nil {
			continue
		}
		changed, err := j.kernel().Provide(ctx, s.config)
		if err != nil {
			return w, s.failure, err
		}
		again = again || changed
	}
	if again {
		return j.prepare()
	}
	return w, 0, nil
}

func (j *job) fallBack(ctx context.Context, t *change.Transaction, stages []stage, endpoints []string) (int, error) {
	slog.Warn("applying fallback_config")
	plans, _, err := j.plans(stages)
	if err == nil {
		_, err = j.apply(ctx, t, stages, plans, endpoints)
	}
	if err != nil {
		return exitNetworkFailed | exitFallbackFailed, err
	}
	return exitNetworkFailed, nil
}

func changes(plans []change.Plan) bool {
	return slices.ContainsFunc(plans, func(plan change.Plan) bool { return len(plan.Paths()) > 0 })
}

func (j *job) preview() (int, error) {
	w, status, err := j.prepare()
	if err != nil || !changes(w.plans) {
		return status, err
	}
	for _, plan := range w.plans {
		for _, path := range plan.Paths() {
			fmt.Fprintf(j.stdout, "File: %s\n\n%s\n----\n", filepath.Join(j.root, path), plan.New[path].Data)
		}
		slog.Info(fmt.Sprint("would restart ", plan.Restarts()))
	}
	return ExitChanged, nil
}

// endpoints returns the servers of which one must answer after the change.
func (j *job) endpoints(ctx context.Context) []string {
	if j.noCheck || j.noActivate {
		return nil
	}
	if len(j.check) > 0 {
		return j.check
	}
	document, err := metadata.Load()
	endpoints := reach.Endpoints(document)
	if err == nil {
		err = reach.Any(ctx, endpoints)
	}
	if err != nil {
		slog.Warn("the metadata is out of reach already, so it cannot judge this change: " + err.Error())
		return nil
	}
	return endpoints
}

// apply carries out all plans or none.
func (j *job) apply(ctx context.Context, t *change.Transaction, stages []stage, plans []change.Plan, endpoints []string) (int, error) {
	undo := func(s stage, cause error) (int, error) {
		if err := t.Rollback(ctx); err != nil {
			return s.failure | exitError, errors.Join(cause, err)
		}
		return s.failure, fmt.Errorf("%s was rolled back: %w", s.name, cause)
	}
	for i, plan := range plans {
		if err := t.Apply(ctx, plan); err != nil {
			return undo(stages[i], err)
		}
		j.preferPrimaries(ctx, stages[i].config, plan)
	}
	if err := errors.Join(reach.Wait(ctx, endpoints, j.checkTimeout), ctx.Err()); err != nil {
		return undo(stages[len(stages)-1], err)
	}
	if err := t.Commit(); err != nil {
		return exitError, err
	}
	return ExitChanged, nil
}

// preferPrimaries makes the primary of each restarted OVS bond its active member,
// which no provider's files can say.
func (j *job) preferPrimaries(ctx context.Context, config *model.Config, plan change.Plan) {
	if config == nil || j.noActivate {
		return
	}
	for _, d := range config.Devices {
		if d.Kind == model.OVSBond && (d.DPDK == nil && slices.Contains(plan.Restarts(), d.Primary) || d.DPDK != nil && slices.Contains(plan.Restarts(), d.Name)) {
			change.Try(ctx, "ovs-appctl", "bond/set-active-slave", d.Name, d.Primary)
		}
	}
}
