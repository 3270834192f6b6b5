// Package statefile stores the agent's own state as private JSON files that carry
// a format version, so that every later release can read them and an earlier
// one leaves them alone.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/ingot/ingot/agent/internal/atomicfile"
)

// Format is the version that this release writes. New fields need no new version.
const Format = 1

// ErrNewer means that a later release wrote the file.
var ErrNewer = errors.New("a newer ingot-agent wrote this file; upgrade the agent")

type envelope[T any] struct {
	Format int `json:"format"`
	Data   T   `json:"data"`
}

// Write stores data at path.
func Write(path string, data any) error {
	text, err := json.MarshalIndent(envelope[any]{Format, data}, "", " ")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return atomicfile.Write(path, text, 0o600)
}

// Read loads what Write stored.
func Read[T any](path string) (data T, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return data, err
	}
	var stored envelope[json.RawMessage]
	if err = json.Unmarshal(text, &stored); err == nil && stored.Format > Format {
		err = ErrNewer
	}
	if err == nil {
		err = json.Unmarshal(stored.Data, &data)
	}
	if err != nil {
		return data, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}
