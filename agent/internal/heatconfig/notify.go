package heatconfig

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"

	"github.com/ingot/ingot/agent/internal/cmdline"
	"github.com/ingot/ingot/agent/internal/deployed"
	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/logging"
	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/agent/internal/signal"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// NotifyMain is heat-config-notify, with which other programs send a signal.
func NotifyMain(args []string) int {
	command := cmdline.Command{
		Name:    "heat-config-notify",
		Words:   "DEPLOYMENT.json < DATA.json",
		Summary: "Send the data to Heat as the deployment's result.",
	}
	words, status, done := command.Parse(args)
	if done {
		return status
	}
	logging.Setup("heat-config-notify", slog.LevelInfo, "")
	if len(words) == 0 {
		return logging.ExitStatus(errors.New("usage: heat-config-notify " + command.Words))
	}
	return logging.ExitStatus(runner{deployed.Default()}.notify(context.Background(), words[0], os.Stdin))
}

func (r runner) notify(ctx context.Context, deploymentFile string, input io.Reader) error {
	document, err := metadata.ReadFile(deploymentFile)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(input, maxReport+1))
	if err != nil {
		return err
	}
	data, err := pyjson.Parse(text)
	if len(text) > maxReport {
		data = deployment.Fail(pyjson.Value{}, 1, "the data given to heat-config-notify was too large to read")
	} else if err != nil || data.Kind() != pyjson.Object {
		slog.Warn("standard input is not a JSON object, so the signal carries no data")
		data = pyjson.NewObject()
	}
	d := deployment.New(document)
	signals := signal.For(d, data, signal.Destinations(d))
	if r.store.Running(d.ID) {
		// Should the script now reboot the node, this is its result.
		if err := r.store.SaveResult(d.ID, data); err != nil {
			slog.Warn("cannot keep the result", "error", err)
		}
	}
	if len(signals) == 0 {
		return nil
	}
	if err = r.store.Create(); err == nil {
		err = r.store.Outbox().Queue(signals)
	}
	if err != nil {
		slog.Warn("cannot keep the signal, so it gets one attempt", "error", err)
		return sendUnqueued(ctx, signals)
	}
	if !r.store.Outbox().Deliver(ctx, signals) {
		return errors.New("the signal was not accepted; it is kept, and os-collect-config sends it again after each poll")
	}
	return nil
}
