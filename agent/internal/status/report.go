// Package status reports what the agent has done and still owes, from the state
// that the other tools keep. It changes nothing.
package status

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/ingot/ingot/agent/internal/collectcache"
	"github.com/ingot/ingot/agent/internal/completion"
	"github.com/ingot/ingot/agent/internal/deployed"
	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/internal/host/filelock"
)

// The states of a deployment.
const (
	pending     = "pending"
	running     = "running"
	interrupted = "interrupted"
	succeeded   = "succeeded"
	failed      = "failed"
	// unknown is a deployment that the Python agent began and left no result of.
	unknown = "unknown"
)

// report is the JSON that --json prints. Fields may be added, but never changed.
type report struct {
	LastPoll    time.Time               `json:"last_poll,omitzero"`
	LastCommand collectcache.CommandRun `json:"last_command,omitzero"`
	Sources     []sourceReport          `json:"sources"`
	Deployments []deploymentReport      `json:"deployments"`
	SignalsOwed []signalReport          `json:"signals_owed"`
}

type sourceReport struct {
	Name        string    `json:"name"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	Error       string    `json:"error,omitempty"`
}

type deploymentReport struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Group string `json:"group"`
	State string `json:"state"`
	// Current says that the deployment is still in the metadata.
	Current bool      `json:"current"`
	Started time.Time `json:"started,omitzero"`
	// The rest is set only for a failure.
	StatusCode string `json:"status_code,omitempty"`
	Stdout     string `json:"stdout,omitempty"`
	Stderr     string `json:"stderr,omitempty"`
}

type signalReport struct {
	Subject     string    `json:"subject"`
	Destination string    `json:"destination"`
	Queued      time.Time `json:"queued"`
	Attempts    int       `json:"attempts"`
	LastError   string    `json:"last_error,omitempty"`
}

// gather returns all that can be read, along with what could not.
func gather(cache collectcache.Cache, store deployed.Store) (report, error) {
	state, stateErr := cache.LoadState()
	r := report{LastPoll: state.LastPoll, LastCommand: state.LastCommand, Sources: []sourceReport{}, SignalsOwed: []signalReport{}}
	for _, source := range state.Sources {
		r.Sources = append(r.Sources, sourceReport{source.Name, source.LastSuccess, source.Error})
	}
	signals, signalsErr := store.Outbox().Owed()
	for _, s := range signals {
		r.SignalsOwed = append(r.SignalsOwed, signalReport{s.Subject, s.Destination.String(), s.Queued, s.Attempts, s.LastError})
	}
	current, currentErr := currentDeployments(cache)
	runs, runsErr := store.Runs()
	r.Deployments = describeAll(store, current, runs)
	return r, errors.Join(stateErr, signalsErr, currentErr, runsErr)
}

// currentDeployments prefers the cache to the runner's list, which a reboot removes.
func currentDeployments(cache collectcache.Cache) ([]deployment.Deployment, error) {
	files, err := metadata.ReadList(cache.Path(collectcache.ListName))
	if err != nil {
		return nil, err
	}
	if len(files) > 0 {
		document, err := metadata.Sources{Files: files}.Load()
		return deployment.List(document.Get("deployments")), err
	}
	current, err := deployment.ReadList()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return current, err
}

// describeAll lists earlier deployments by age, and then the current in order.
func describeAll(store deployed.Store, current []deployment.Deployment, runs []deployed.Run) []deploymentReport {
	reports := []deploymentReport{}
	for _, name := range store.IDs() {
		if !slices.ContainsFunc(current, func(d deployment.Deployment) bool { return metadata.FileName(d.ID) == name }) {
			// heat-config-rebuild-deployed leaves markers that are empty.
			d, _ := store.Deployment(name)
			d.ID = cmp.Or(d.ID, name)
			reports = append(reports, describe(store, d, runs))
		}
	}
	slices.SortStableFunc(reports, func(a, b deploymentReport) int { return a.Started.Compare(b.Started) })
	for _, d := range current {
		if d, applies := d.ForHook(); applies {
			r := describe(store, d, runs)
			r.Current = true
			reports = append(reports, r)
		}
	}
	return reports
}

func describe(store deployed.Store, d deployment.Deployment, runs []deployed.Run) deploymentReport {
	r := deploymentReport{ID: d.ID, Name: d.Name, Group: d.Group, State: unknown}
	marker, markerErr := os.Stat(store.MarkerFile(d.ID))
	if markerErr == nil {
		r.Started = marker.ModTime().UTC()
	}
	data, resultErr := store.Result(d.ID)
	begun := slices.ContainsFunc(runs, func(run deployed.Run) bool { return run.ID == d.ID })
	switch {
	case markerErr != nil && completion.Signalled(d.ID) && d.LacksGroup():
		r.State, r.StatusCode, r.Stderr = failed, "1", completion.NoGroup
	case markerErr == nil && store.Declined(d.ID):
		r.State, r.StatusCode, r.Stderr = failed, "1", "the disk had no room to start it"
	case markerErr != nil && completion.Signalled(d.ID):
		r.State = succeeded
	case markerErr != nil:
		r.State = pending
	case resultErr == nil && d.FailedBy(data):
		r.State, r.StatusCode = failed, data.Get(deployment.StatusKey).Text()
		r.Stdout, r.Stderr = data.Get(deployment.StdoutKey).Text(), data.Get(deployment.StderrKey).Text()
	case resultErr == nil:
		r.State = succeeded
	case begun && filelock.IsHeld(store.LockFile()):
		r.State = running
	case begun:
		r.State = interrupted
	}
	return r
}
