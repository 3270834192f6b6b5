package hosttool

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
)

func TestRequire(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if err := Require("mke2fs", "e2fsprogs", "this test"); err != nil {
		t.Errorf("sbin was not searched: %v", err)
	}
	err := Require("mkfs.absent", "absent-tools", "this test")
	if !errors.Is(err, exec.ErrNotFound) || !strings.HasSuffix(err.Error(), "apt-get install absent-tools") {
		t.Errorf("got %v", err)
	}
}
