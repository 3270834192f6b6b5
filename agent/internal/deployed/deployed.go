// Package deployed keeps what the node knows of its deployments, in the folder
// that the Python agent uses and with the same two files:
//
//	ID.json          the deployment; while it exists, the deployment is not run again
//	ID.notify.json   its result
//	ID.running       ours: exists from before the hook starts until its signal is queued
//	ID.declined      ours: empty; the disk had no room to start the deployment
//	signals/         ours: the signals that are still owed
//
// The order of the writes lets any crash be told apart from a finished run.
package deployed

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ingot/ingot/agent/internal/atomicfile"
	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/agent/internal/signal"
	"github.com/ingot/ingot/agent/internal/statefile"
	"github.com/ingot/ingot/internal/template/pyjson"
)

const (
	markerSuffix   = ".json"
	resultSuffix   = ".notify.json"
	runningSuffix  = ".running"
	declinedSuffix = ".declined"
)

// Store is the folder of state.
type Store struct{ Dir string }

// Run is the content of a .running file.
type Run struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
}

// Default returns the node's store, which need not exist.
func Default() Store {
	return Store{cmp.Or(os.Getenv("HEAT_CONFIG_DEPLOYED"), "/var/lib/heat-config/deployed")}
}

// Exists reports whether the folder is there.
func (s Store) Exists() bool { return exists(s.Dir) }

// Create makes the folder if need be, with what early releases of the Python
// agent kept under /var/run.
func (s Store) Create() error {
	if s.Exists() {
		return nil
	}
	// The folder appears whole or not at all, since a lost marker means a second run.
	staging := filepath.Clean(s.Dir) + ".new"
	if err := atomicfile.MkdirAll(staging, 0o700); err != nil {
		return err
	}
	old := cmp.Or(os.Getenv("HEAT_CONFIG_DEPLOYED_OLD"), "/var/run/heat-config/deployed")
	for _, name := range namesEnding(old, markerSuffix) {
		data, err := os.ReadFile(filepath.Join(old, name+markerSuffix))
		if err == nil {
			err = atomicfile.Write(filepath.Join(staging, name+markerSuffix), data, 0o600)
		}
		if err != nil {
			return fmt.Errorf("copy the old state: %w", err)
		}
	}
	if err := atomicfile.Rename(staging, s.Dir); err != nil && !s.Exists() {
		return err
	}
	return nil
}

// LockFile is held by whoever runs deployments.
func (s Store) LockFile() string { return filepath.Join(s.Dir, ".lock") }

// Outbox holds the signals that are owed.
func (s Store) Outbox() signal.Outbox { return signal.Outbox{Dir: filepath.Join(s.Dir, "signals")} }

// MarkerFile holds the deployment once it has begun.
func (s Store) MarkerFile(id string) string { return s.file(id, markerSuffix) }

func (s Store) file(id, suffix string) string {
	return filepath.Join(s.Dir, metadata.FileName(id)+suffix)
}

// Begun reports whether the deployment has been started, by either agent.
func (s Store) Begun(id string) bool { return exists(s.MarkerFile(id)) }

// Begin records that the deployment's hook is about to start.
func (s Store) Begin(d deployment.Deployment) error {
	// A result is left from before if someone removed the marker to run it again.
	if err := errors.Join(atomicfile.Remove(s.file(d.ID, resultSuffix)), atomicfile.Remove(s.file(d.ID, declinedSuffix))); err != nil {
		return err
	}
	if err := statefile.Write(s.file(d.ID, runningSuffix), Run{d.ID, time.Now().UTC()}); err != nil {
		return err
	}
	return atomicfile.Write(s.MarkerFile(d.ID), []byte(d.Document.Indented(2)), 0o600)
}

// Running reports whether the deployment has begun and not ended.
func (s Store) Running(id string) bool { return exists(s.file(id, runningSuffix)) }

// Decline keeps a deployment from ever running, with files that need no room.
func (s Store) Decline(id string) error {
	return errors.Join(s.Create(), s.End(id), os.WriteFile(s.file(id, declinedSuffix), nil, 0o600), os.WriteFile(s.MarkerFile(id), nil, 0o600))
}

// Declined reports whether Decline made the deployment's marker.
func (s Store) Declined(id string) bool { return exists(s.file(id, declinedSuffix)) }

// SaveResult records the data of the deployment's signal.
func (s Store) SaveResult(id string, data pyjson.Value) error {
	return atomicfile.Write(s.file(id, resultSuffix), []byte(data.Indented(2)), 0o600)
}

// End records that nothing is left to do but deliver the queued signal.
func (s Store) End(id string) error { return atomicfile.Remove(s.file(id, runningSuffix)) }

// Deployment returns a deployment that has begun.
func (s Store) Deployment(id string) (deployment.Deployment, error) {
	document, err := metadata.ReadFile(s.MarkerFile(id))
	return deployment.New(document), err
}

// Result returns what SaveResult recorded.
func (s Store) Result(id string) (pyjson.Value, error) {
	return metadata.ReadFile(s.file(id, resultSuffix))
}

// Runs returns the runs that have not ended: under way, or cut short.
func (s Store) Runs() (runs []Run, err error) {
	for _, name := range namesEnding(s.Dir, runningSuffix) {
		if run, readErr := statefile.Read[Run](s.file(name, runningSuffix)); readErr == nil {
			runs = append(runs, run)
		} else if !errors.Is(readErr, fs.ErrNotExist) {
			err = errors.Join(err, readErr)
		}
	}
	return runs, err
}

// IDs returns the deployments that have begun.
func (s Store) IDs() []string {
	return slices.DeleteFunc(namesEnding(s.Dir, markerSuffix), func(name string) bool {
		return strings.HasSuffix(name+markerSuffix, resultSuffix)
	})
}

func namesEnding(dir, suffix string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name, found := strings.CutSuffix(entry.Name(), suffix); found && !entry.IsDir() {
			names = append(names, name)
		}
	}
	return names
}

// exists errs towards true: in doubt, nothing is run twice.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
