package worker

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/ingot/ingot/builder/internal/hooks"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

func crossed(t *testing.T, err error) error {
	hide := func(text string) string { return strings.ReplaceAll(text, "hunter2", "***") }
	var wire bytes.Buffer
	var got failure
	fixture.Check(t, errors.Join(gob.NewEncoder(&wire).Encode(pack(err, "advice", hide)), gob.NewDecoder(&wire).Decode(&got)))
	return &got
}

func TestCausesCrossTheSandbox(t *testing.T) {
	err := crossed(t, fmt.Errorf("write: %w", &fs.PathError{Op: "open", Path: "/hunter2", Err: syscall.EACCES}))
	atPath, found := errors.AsType[*fs.PathError](err)
	if !found || atPath.Path != "/***" || !errors.Is(err, syscall.EACCES) || !errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %#v", err)
	}
	if err.Error() != "write: open /***: permission denied\nadvice" {
		t.Errorf("got %q", err)
	}
	if err := crossed(t, &exec.Error{Name: "mkfs", Err: exec.ErrNotFound}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %#v", err)
	}
	hook, found := errors.AsType[*hooks.Failure](crossed(t, &hooks.Failure{Hook: "install.d/10-x", Status: 3, LastLines: []string{"hunter2"}}))
	if !found || hook.Status != 3 || hook.LastLines[0] != "***" {
		t.Errorf("got %#v", hook)
	}
}
