package filelock_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ingot/ingot/internal/host/filelock"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

func TestOnlyOneHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	impatient, cancel := context.WithCancel(t.Context())
	cancel()

	unlock, err := filelock.TakeTurn(impatient, path)
	fixture.Check(t, err)
	if _, err := filelock.TakeTurn(impatient, path); !errors.Is(err, context.Canceled) {
		t.Errorf("a second holder got %v, want to wait", err)
	}
	unlock()
	unlock, err = filelock.TakeTurn(impatient, path)
	fixture.Check(t, err)
	unlock()
}

func TestAFileIsAbandonedOnceItsHolderHasGone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "draft")
	held, err := filelock.Open(path)
	fixture.Check(t, err)
	filelock.RemoveAbandoned(path)
	if _, err := filelock.TryOpen(path); !errors.Is(err, filelock.ErrBusy) || !filelock.IsHeld(path) {
		t.Errorf("while it is held: %v", err)
	}
	fixture.Check(t, held.Close())
	filelock.RemoveAbandoned(path)
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("afterwards: %v", err)
	}
}
