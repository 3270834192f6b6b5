// Package completion is the last refresh script. Reaching it means that the
// metadata has been applied, so it signals the deployments that are only
// metadata, and the wait conditions of older templates.
package completion

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"

	"github.com/ingot/ingot/agent/internal/atomicfile"
	"github.com/ingot/ingot/agent/internal/cmdline"
	"github.com/ingot/ingot/agent/internal/deployed"
	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/logging"
	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/agent/internal/signal"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// NoGroup is why a deployment that [deployment.Deployment.LacksGroup] fails.
const NoGroup = "the config is text and names no group, so nothing ran it; add one, such as `group: script`, to its OS::Heat::SoftwareConfig"

// Main queues the signals and tries to send them. One that is not accepted is
// kept, so that is no failure.
func Main(args []string) int {
	command := cmdline.Command{Name: "ingot-agent refresh-completed", Summary: "Tell Heat that the metadata has been applied."}
	if _, status, done := command.Parse(args); done {
		return status
	}
	logging.Setup("refresh-completed", slog.LevelInfo, "")
	return logging.ExitStatus(complete(context.Background()))
}

func complete(ctx context.Context) error {
	document, err := metadata.Load()
	if err != nil {
		return err
	}
	store := deployed.Default()
	signals := waitConditions(document)
	var fresh []string
	for _, d := range deployment.List(document.Get("deployments")) {
		d, applies := d.ForHook()
		if !applies || d.ID == "" || !d.IsMetadata() || Signalled(d.ID) || store.Begun(d.ID) {
			continue
		}
		data := pyjson.NewObject().
			With(deployment.StdoutKey, pyjson.NewString("os-apply-config deployment "+d.ID+" completed")).
			With(deployment.StatusKey, pyjson.NewString("0"))
		if d.LacksGroup() {
			slog.Error(NoGroup, "id", d.ID, "name", d.Name)
			data = deployment.Fail(pyjson.Value{}, 1, NoGroup)
		}
		signals, fresh = append(signals, signal.For(d, data, signal.Destinations(d))...), append(fresh, d.ID)
	}
	if len(signals) > 0 {
		if err := store.Create(); err != nil {
			return err
		}
	}
	if err := store.Outbox().Queue(signals); err != nil {
		return err
	}
	for _, id := range fresh {
		if err := mark(id); err != nil {
			return err
		}
	}
	store.Outbox().Deliver(ctx, signals)
	return nil
}

// waitConditions returns the signals that the metadata asks for after every run.
func waitConditions(document pyjson.Value) (signals []signal.Signal) {
	instance := document.Get("instance-id").Text()
	data := pyjson.NewObject().
		With("Status", pyjson.NewString("SUCCESS")).
		With("Reason", pyjson.NewString("Configuration Complete")).
		With("UniqueId", pyjson.NewString(instance)).
		With("Data", pyjson.NewString("Finished os-refresh-config."))
	for _, kind := range []struct{ key, method string }{{"completion-handle", http.MethodPut}, {"completion-signal", http.MethodPost}} {
		switch url := document.Get(kind.key).Text(); {
		case url == "":
		case instance == "":
			slog.Warn("not signalling, since the metadata has no instance-id", "key", kind.key)
		default:
			destination := signal.Destination{Transport: signal.ByURL, URL: url, Method: kind.method}
			signals = append(signals, signal.Signal{Subject: kind.key, Destination: destination, Data: data})
		}
	}
	return signals
}

// markerFile is where TripleO's script keeps its markers too.
func markerFile(id string) string {
	dir := cmp.Or(os.Getenv("OS_APPLY_CONFIG_DEPLOYED"), "/var/lib/os-apply-config-deployments/deployed")
	return filepath.Join(dir, metadata.FileName(id))
}

// Signalled reports whether a deployment's signal has been queued or sent.
func Signalled(id string) bool {
	_, err := os.Stat(markerFile(id))
	return err == nil
}

func mark(id string) error {
	if err := atomicfile.MkdirAll(filepath.Dir(markerFile(id)), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(markerFile(id), nil, 0o600)
}
