// Package heatconfig is the deployment runner and heat-config-notify. The
// runner gives each new deployment to the hook of its group, once, and queues
// the result as a signal. Whatever goes wrong on the way, Heat hears of it.
package heatconfig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/ingot/ingot/agent/internal/cmdline"
	"github.com/ingot/ingot/agent/internal/deployed"
	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/logging"
	"github.com/ingot/ingot/agent/internal/signal"
	"github.com/ingot/ingot/internal/host/filelock"
	"github.com/ingot/ingot/internal/template/pyjson"
)

type runner struct{ store deployed.Store }

// Main runs the deployments. A failed deployment is Heat's to judge, so only a
// fault of the runner itself gives an exit status other than 0.
func Main(args []string) int {
	command := cmdline.Command{Name: "ingot-agent heat-config", Summary: "Run each new deployment through its hook, and signal the result."}
	if _, status, done := command.Parse(args); done {
		return status
	}
	logging.Setup("heat-config", slog.LevelInfo, "")
	return logging.ExitStatus(runner{deployed.Default()}.runAll(context.Background()))
}

func (r runner) runAll(ctx context.Context) error {
	deployments, err := deployment.ReadList()
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing; os-apply-config must render it first", deployment.ListFile())
	}
	if err != nil {
		return err
	}
	err = r.run(ctx, deployments)
	DeclineIfFull(ctx, deployments, err)
	return err
}

func (r runner) run(ctx context.Context, deployments []deployment.Deployment) error {
	if err := errors.Join(os.Chmod(deployment.ListFile(), 0o600), r.store.Create()); err != nil {
		return err
	}
	lock, err := filelock.Open(r.store.LockFile())
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := errors.Join(r.recover(), r.store.Outbox().Flush(ctx, deployments)); err != nil {
		slog.Error("cannot settle earlier deployments", "error", err)
	}
	for _, d := range deployments {
		// Later deployments may rely on this one, so they wait until it is on record.
		if err := r.deploy(ctx, d); err != nil {
			return fmt.Errorf("deployment %s: %w", d.ID, err)
		}
	}
	return nil
}

func (r runner) deploy(ctx context.Context, d deployment.Deployment) error {
	log := slog.With("id", d.ID, "name", d.Name)
	if d.ID == "" {
		log.Error("skipping a deployment that has no id")
		return nil
	}
	d, applies := d.ForHook()
	if !applies || r.store.Begun(d.ID) {
		return nil
	}
	hook := findHook(d.Group)
	if hook == "" && d.IsMetadata() {
		return nil
	}
	if hook == "" && len(signal.Destinations(d)) == 0 {
		// Nobody waits for it, so it can still run once its hook is installed.
		log.Error("skipping a deployment whose group has no hook", "group", d.Group)
		return nil
	}
	if err := r.store.Begin(d); err != nil {
		return err
	}
	log.Info("deploying", "group", d.Group)
	data := runHook(ctx, hook, d)
	if own, err := r.store.Result(d.ID); err == nil && wasKilled(data) {
		// The script gave its result to heat-config-notify, and the reboot that it asked for ended it.
		data = own
	}
	if d.FailedBy(data) {
		log.Error("deployment failed; ingot-agent status shows its output", "status", data.Get(deployment.StatusKey).Text())
	} else {
		log.Info("deployment succeeded")
	}
	signals, err := r.finish(d, data)
	if err != nil {
		// The hook may have filled the disk, and Heat should still hear of it.
		return errors.Join(err, sendUnqueued(ctx, signals))
	}
	r.store.Outbox().Deliver(ctx, signals)
	return nil
}

// wasKilled knows Python's way to report a signal, and the shell's.
func wasKilled(data pyjson.Value) bool {
	status, _ := strconv.Atoi(data.Get(deployment.StatusKey).Text())
	return status < 0 || status == 128+int(syscall.SIGTERM) || status == 128+int(syscall.SIGKILL)
}

// finish records the result and queues its signals. It is safe to repeat.
func (r runner) finish(d deployment.Deployment, data pyjson.Value) ([]signal.Signal, error) {
	destinations := signal.Destinations(d)
	if command := os.Getenv("HEAT_CONFIG_NOTIFY"); command != "" {
		destinations = []signal.Destination{{Transport: signal.ByCommand, Command: []string{command, r.store.MarkerFile(d.ID)}}}
	}
	signals := signal.For(d, data, destinations)
	if err := r.store.SaveResult(d.ID, data); err != nil {
		return signals, err
	}
	if err := r.store.Outbox().Queue(signals); err != nil {
		return signals, err
	}
	return signals, r.store.End(d.ID)
}

func sendUnqueued(ctx context.Context, signals []signal.Signal) (err error) {
	for _, s := range signals {
		err = errors.Join(err, s.Destination.Send(ctx, s.Data))
	}
	return err
}

// recover finishes the runs that a crash cut short. The caller holds the lock.
func (r runner) recover() error {
	runs, err := r.store.Runs()
	for _, run := range runs {
		err = errors.Join(err, r.recoverRun(run))
	}
	return err
}

func (r runner) recoverRun(run deployed.Run) error {
	if !r.store.Begun(run.ID) {
		// The hook never started, so the deployment is still new.
		return r.store.End(run.ID)
	}
	d, err := r.store.Deployment(run.ID)
	if err != nil {
		return err
	}
	data, err := r.store.Result(run.ID)
	if err != nil {
		slog.Error("reporting a deployment that was cut short as failed", "id", d.ID, "name", d.Name)
		data = deployment.Fail(data, 1, fmt.Sprintf(
			"the deployment started at %s and was cut short by a crash or reboot; it may be partly applied and was not run again",
			run.Started.Format(time.RFC3339)))
	}
	_, err = r.finish(d, data)
	return err
}

// Settle reports runs that were cut short and sends the signals that are owed.
// The collector calls it after each poll, so neither depends on a change of
// metadata or on the refresh scripts before the runner. Current holds the
// deployments in the metadata, and is nil if they are not known.
func Settle(ctx context.Context, current []deployment.Deployment) error {
	r := runner{deployed.Default()}
	if !r.store.Exists() {
		return nil
	}
	lock, err := filelock.TryOpen(r.store.LockFile())
	if errors.Is(err, filelock.ErrBusy) || errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	return errors.Join(r.recover(), r.store.Outbox().Flush(ctx, current))
}
