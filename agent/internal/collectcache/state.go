package collectcache

import (
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/ingot/ingot/agent/internal/collector"
	"github.com/ingot/ingot/agent/internal/statefile"
)

// State is what the collector knows beyond the metadata. Losing it costs a
// login and one unconditional request.
type State struct {
	LastPoll    time.Time     `json:"last_poll,omitzero"`
	Sources     []SourceState `json:"sources"`
	LastCommand CommandRun    `json:"last_command,omitzero"`
}

// SourceState is the state of one source that is in use.
type SourceState struct {
	Name        string    `json:"name"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	// Error says why the last poll failed, if it did.
	Error string `json:"error,omitempty"`
	// Entries names the last good copy, and Origin the document that it is a copy of.
	Origin  string           `json:"origin,omitempty"`
	Entries []string         `json:"entries"`
	Memory  collector.Memory `json:"memory,omitzero"`
}

// CommandRun is one finished run of the command.
type CommandRun struct {
	Finished time.Time `json:"finished"`
	Status   int       `json:"status"`
}

// Source returns a source's state. Without any, its last good copy is the entry
// of its own name, if the Python tool left one.
func (s State) Source(name string) SourceState {
	for _, source := range s.Sources {
		if source.Name == name {
			return source
		}
	}
	return SourceState{Name: name, Entries: []string{name}}
}

func (c Cache) stateFile() string { return filepath.Join(c.Dir, "ingot-agent.state") }

// LoadState returns the stored state, which is empty at first.
func (c Cache) LoadState() (State, error) {
	state, err := statefile.Read[State](c.stateFile())
	if errors.Is(err, fs.ErrNotExist) {
		return state, nil
	}
	return state, err
}

// SaveState stores the state.
func (c Cache) SaveState(state State) error { return statefile.Write(c.stateFile(), state) }
