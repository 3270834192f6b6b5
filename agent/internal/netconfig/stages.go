package netconfig

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ingot/ingot/agent/internal/netconfig/change"
	"github.com/ingot/ingot/agent/internal/netconfig/hardware"
	"github.com/ingot/ingot/agent/internal/netconfig/model"
	"github.com/ingot/ingot/agent/internal/netconfig/nics"
	"github.com/ingot/ingot/agent/internal/netconfig/provider"
)

// stage is one edit of a provider's files.
type stage struct {
	name     string
	failure  int
	provider provider.Provider
	// config is added, if set; then the devices for which drop is true are removed.
	config *model.Config
	drop   func(device string) bool
}

// work is a checked configuration file.
type work struct {
	stages []stage
	plans  []change.Plan
	// fallback is planned only when needed, from the files as they are then.
	fallback []stage
}

// prepare finds every mistake that can be found before anything changes.
func (j *job) prepare() (work, int, error) {
	data, err := os.ReadFile(j.configFile)
	if err != nil {
		return work{}, exitError, fmt.Errorf("%w; name the configuration with -c", err)
	}
	document, err := model.Parse(data)
	if err == nil && len(document.Network) == 0 && !j.noNetwork {
		err = errors.New("has no network_config list")
	}
	if err != nil {
		return work{}, exitError, fmt.Errorf("%s: %w", j.configFile, err)
	}
	if j.host, err = j.scanNICs(); err != nil {
		return work{}, exitError, err
	}
	if j.provider == nil {
		if j.provider, err = provider.Detect(j.root); err != nil {
			return work{}, exitError, err
		}
	}
	w, status, err := j.stagesOf(document)
	if err != nil {
		return w, status, fmt.Errorf("%s: %w", j.configFile, err)
	}
	w.plans, status, err = j.plans(w.stages)
	return w, status, err
}

func (j *job) stagesOf(document *model.Document) (w work, status int, err error) {
	network, err := j.section("network_config", document.Network, exitNetworkFailed)
	if err != nil {
		return w, network.failure, err
	}
	if j.remove {
		w.stages = append(w.stages, j.removal(document.Remove))
	}
	if j.purge != nil {
		w.stages = append(w.stages, stage{name: "purge", failure: exitPurgeFailed, provider: j.purge,
			drop: func(device string) bool { return network.config.Find(device) != nil }})
	}
	if j.minimum {
		minimum, err := j.section("minimum_config", document.Minimum, exitMinimumFailed)
		if err == nil && len(document.Minimum) == 0 {
			err = errors.New("--minimum-config needs a minimum_config list")
		}
		if err != nil {
			return w, minimum.failure, err
		}
		w.stages = append(w.stages, minimum)
	}
	if j.cleanup {
		network.drop = func(device string) bool { return device != "lo" && network.config.Find(device) == nil }
	}
	if !j.noNetwork {
		w.stages = append(w.stages, network)
	}
	if len(document.Fallback) > 0 && !j.noFallback {
		fallback, err := j.section("fallback_config", document.Fallback, exitFallbackFailed)
		if err != nil {
			return w, fallback.failure, err
		}
		w.fallback = []stage{fallback}
	}
	return w, 0, nil
}

func (j *job) section(name string, section model.Section, failure int) (stage, error) {
	s := stage{name: name, failure: failure, provider: j.provider}
	config, err := section.Resolve(j.host, j.persistMapping)
	if err != nil {
		return s, fmt.Errorf("%s: %w", name, err)
	}
	if j.strict && len(config.Warnings) > 0 {
		s.failure = exitError
		return s, errors.New(strings.Join(config.Warnings, "; "))
	}
	for _, warning := range config.Warnings {
		slog.Warn(j.configFile + ": " + warning)
	}
	s.config = config
	return s, nil
}

func (j *job) removal(removals []model.Removal) stage {
	var names []string
	for _, removal := range removals {
		if card, mapped := j.host.Lookup(removal.Name); mapped {
			removal.Name = card
		}
		names = append(names, removal.Name)
	}
	if len(names) == 0 {
		slog.Warn(j.configFile + " has no remove_config list")
	}
	return stage{name: "remove_config", failure: exitRemoveFailed, provider: j.provider,
		drop: func(device string) bool { return device != "lo" && slices.Contains(names, device) }}
}

// plans works out all stages in memory. On failure it returns the stage's exit bit.
func (j *job) plans(stages []stage) ([]change.Plan, int, error) {
	var plans []change.Plan
	latest := map[provider.Provider]provider.Files{}
	for _, s := range stages {
		plan, err := j.plan(s, latest[s.provider])
		if err != nil {
			return nil, s.failure, fmt.Errorf("%s: %s: %w", j.configFile, s.name, err)
		}
		plans, latest[s.provider] = append(plans, plan), plan.New
	}
	return plans, 0, nil
}

func (j *job) plan(s stage, files provider.Files) (plan change.Plan, err error) {
	if files == nil {
		if files, err = s.provider.Read(j.root); err != nil {
			return plan, err
		}
	}
	plan = change.Plan{Provider: s.provider, Old: files, New: maps.Clone(files)}
	if s.config != nil {
		if err := s.provider.Add(plan.New, s.config); err != nil {
			return plan, err
		}
		// A card that DPDK takes is no longer the network service's.
		s.provider.Remove(plan.New, func(device string) bool {
			return slices.ContainsFunc(s.config.Cards(), func(d *model.Device) bool { return d.Name == device && d.In(model.DPDKPort) })
		})
		for _, d := range s.config.Devices {
			if d.KernelName != "" && d.KernelName != d.Name {
				plan.Renames = append(plan.Renames, change.Rename{From: d.KernelName, To: d.Name})
			}
		}
	}
	if s.drop != nil {
		s.provider.Remove(plan.New, s.drop)
	}
	if s.provider == j.provider { // a purge hands the cards to another provider as they are
		if err := hardware.Edit(plan.New, s.config, s.drop); err != nil {
			return plan, err
		}
	}
	if s.config == nil || j.noop {
		return plan, nil
	}
	if err := checkDPDKCards(s.config, !j.noActivate); err != nil || j.noActivate {
		return plan, err
	}
	if eni, ok := s.provider.(provider.ENI); ok {
		err = eni.CheckHooks(j.root, s.config)
	}
	return plan, errors.Join(err, checkCards(s.config, plan.Restarts(), j.host))
}

// checkCards refuses to start a card that is not there, before any other is stopped.
func checkCards(config *model.Config, restarts []string, host *nics.Host) error {
	for _, d := range config.Cards() {
		// Virtual functions are made later, and a card that leaves DPDK comes back.
		expected := d.KernelName != "" || d.VF != nil || d.Hardware.PCI != ""
		if !expected && slices.Contains(restarts, d.Name) && !host.Exists(d.Name) {
			return fmt.Errorf("this host has no device %s; os-net-config -i lists its cards", d.Name)
		}
	}
	return nil
}

// checkDPDKCards refuses to write a port whose PCI address is not known.
func checkDPDKCards(config *model.Config, makesFunctions bool) error {
	for _, port := range config.DPDKPorts {
		if card := port.DPDK.Card; card.Hardware.PCI == "" && (card.VF == nil || !makesFunctions) {
			return fmt.Errorf("%s: this host has no PCI card %s; os-net-config -i lists its cards", port.Name, card.Name)
		}
	}
	return nil
}
