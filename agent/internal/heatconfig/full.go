package heatconfig

import (
	"context"
	"errors"
	"log/slog"
	"syscall"

	"github.com/ingot/ingot/agent/internal/completion"
	"github.com/ingot/ingot/agent/internal/deployed"
	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/signal"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// DeclineIfFull fails the deployments that have not begun, if cause says that
// the disk takes no more. Nothing would start them, and Heat would wait in vain.
func DeclineIfFull(ctx context.Context, deployments []deployment.Deployment, cause error) {
	if !errors.Is(cause, syscall.ENOSPC) && !errors.Is(cause, syscall.EDQUOT) && !errors.Is(cause, syscall.EROFS) {
		return
	}
	store := deployed.Default()
	data := deployment.Fail(pyjson.Value{}, 1, "the deployment was not started: "+cause.Error()+"; mend the node's disk, then update the stack")
	for _, d := range deployments {
		d, applies := d.ForHook()
		signals := signal.For(d, data, signal.Destinations(d))
		if !applies || d.ID == "" || len(signals) == 0 || store.Begun(d.ID) || completion.Signalled(d.ID) {
			continue
		}
		// Until Heat has heard of the failure, the deployment may still run.
		err := sendUnqueued(ctx, signals)
		if err == nil {
			slog.Error("reported a deployment as failed, since the disk takes no more", "id", d.ID, "name", d.Name)
			err = store.Decline(d.ID)
		}
		if err != nil {
			slog.Error("cannot settle a deployment for which there is no room", "id", d.ID, "error", err)
		}
	}
}
