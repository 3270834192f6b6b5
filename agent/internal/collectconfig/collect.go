package collectconfig

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/ingot/ingot/agent/internal/collectcache"
	"github.com/ingot/ingot/agent/internal/collector"
	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/metadata"
)

// collect asks every source and returns the entries in merge order. A source
// that is down gives its last good copy, so that another's change never renders
// the templates with part of the metadata missing.
func (p *poller) collect(ctx context.Context) (all []collector.Entry) {
	var states []collectcache.SourceState
	for _, name := range p.collectors {
		state := p.state.Source(name)
		entries, inUse := p.fetch(ctx, &state)
		if inUse {
			all = append(append(all, entries...), p.split(name, entries)...)
			states = append(states, state)
		}
	}
	p.state.LastPoll, p.state.Sources = time.Now().UTC(), states
	return all
}

func (p *poller) fetch(ctx context.Context, state *collectcache.SourceState) (entries []collector.Entry, inUse bool) {
	source := p.sources.Named(state.Name)
	origin := collector.Origin(source)
	// State from the first release, or from the Python tool, names no origin.
	if state.Origin != "" && state.Origin != origin {
		*state = collectcache.SourceState{Name: state.Name}
	}
	state.Origin = origin
	last := p.cache.Read(state.Entries)
	entries, err := source.Fetch(ctx, last, &state.Memory)
	switch {
	case errors.Is(err, collector.ErrNotConfigured):
		slog.Debug("source not configured", "source", state.Name)
		return nil, false
	case errors.Is(err, collector.ErrNothingNew):
		entries = last
	case err != nil:
		slog.Warn("source unavailable", "source", state.Name, "using_last_good_copy", len(last) > 0, "error", err)
		state.Error = err.Error()
		return last, true
	}
	state.LastSuccess, state.Error, state.Entries = time.Now().UTC(), "", nil
	for i := range entries {
		if entries[i].Name != state.Name {
			entries[i].Name = entryName(entries[i].Name)
		}
		state.Entries = append(state.Entries, entries[i].Name)
	}
	return entries, true
}

// split returns the configs of the deployments that are only metadata, as
// entries of their own, if the source is one that Heat feeds.
func (p *poller) split(source string, entries []collector.Entry) (parts []collector.Entry) {
	keys := map[string][]string{
		"cfn": p.cfnDeploymentKeys, "heat": p.deploymentKeys, "request": p.deploymentKeys, "zaqar": p.deploymentKeys,
	}[source]
	for _, entry := range entries {
		for _, key := range keys {
			for _, d := range deployment.List(entry.Value.Get(key)) {
				if _, named := d.Document.Find("name"); named && d.IsMetadata() {
					parts = append(parts, collector.Entry{Name: entryName(d.Document.Get("name").PythonText()), Value: d.Config})
				}
			}
		}
	}
	return parts
}

// entryName replaces a name that would leave the cache, overwrite one of its
// own files, or split in $OS_CONFIG_FILES.
func entryName(name string) string {
	if name == collectcache.ListName || slices.Contains(collector.Names, name) || strings.Contains(name, ":") {
		return metadata.Alias(name)
	}
	return metadata.FileName(name)
}
