// Package netconfig is os-net-config. Data flows one way through the packages
// below it: nics and model turn the file into checked devices, a provider turns
// those into files, and change puts the files in place, or takes them back if
// reach finds the node cut off.
package netconfig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/ingot/ingot/agent/internal/logging"
	"github.com/ingot/ingot/agent/internal/netconfig/hardware"
	"github.com/ingot/ingot/agent/internal/netconfig/nics"
	"github.com/ingot/ingot/agent/internal/netconfig/provider"
)

// The bits of the exit status under --detailed-exit-codes.
const (
	exitError          = 1
	ExitChanged        = 2
	exitNetworkFailed  = 4
	exitFallbackFailed = 8
	exitMinimumFailed  = 16
	exitRemoveFailed   = 32
	exitPurgeFailed    = 64
)

// Main runs os-net-config with the arguments after the program's name.
func Main(args []string) int {
	// A restart often drops the SSH session that ordered it. That must not end the
	// run. Unlike an ignored signal, a caught one is not passed on to ifup.
	dropped := make(chan os.Signal, 1)
	signal.Notify(dropped, syscall.SIGHUP, syscall.SIGPIPE)
	defer signal.Stop(dropped)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	return run(ctx, args, "/sys/class/net", os.Stdout)
}

func run(ctx context.Context, args []string, sysfs string, stdout io.Writer) int {
	o, status, done := parseFlags(args)
	if done && slices.Contains(args, "--detailed-exit-codes") {
		return min(status, exitError) // 2 would read as success
	} else if done {
		return status
	}
	level := slog.LevelWarn
	if o.debug {
		level = slog.LevelDebug
	} else if o.verbose {
		level = slog.LevelInfo
	}
	logging.Setup("os-net-config", level, "")
	status, err := (&job{options: o, sysfs: sysfs, stdout: stdout}).run(ctx)
	if err != nil {
		slog.Error(err.Error())
	}
	if !o.detailedCodes {
		return min(status&^ExitChanged, exitError)
	}
	return status
}

func (j *job) scanNICs() (*nics.Host, error) {
	mapping, err := os.ReadFile(j.mappingFile)
	if errors.Is(err, fs.ErrNotExist) && j.mappingFile != defaultMappingFile {
		slog.Warn(j.mappingFile + " does not exist; using no mapping")
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	shared, err := provider.ReadShared(j.root)
	if err != nil {
		return nil, err
	}
	cards, err := hardware.Read(shared)
	if err != nil {
		return nil, err
	}
	host, err := nics.Scan(j.sysfs, mapping, cards.TakenCards()...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", j.mappingFile, err)
	}
	for _, warning := range host.Warnings {
		slog.Warn(j.mappingFile + ": " + warning)
	}
	return host, nil
}

func (j *job) printNICs() (int, error) {
	host, err := j.scanNICs()
	if err != nil {
		return exitError, err
	}
	found := host.Aliases
	if len(j.nicNames) > 0 {
		found = map[string]string{}
	}
	for _, name := range j.nicNames {
		for alias, card := range host.Aliases {
			if name == alias || (name == card && found[name] == "") {
				found[name] = card
			}
		}
		if found[name] == "" {
			err = errors.Join(err, fmt.Errorf("%q is no active card or alias", name))
		}
	}
	if err = errors.Join(err, json.NewEncoder(j.stdout).Encode(found)); err != nil {
		return exitError, err
	}
	return 0, nil
}
