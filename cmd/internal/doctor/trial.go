package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// trialHook does what packages do to a tree, and needs nothing in it.
const trialHook = `#!/bin/bash
set -eu
mkdir "$TARGET_ROOT"/{etc,dev,proc,sys,tmp}
install -o 1000 -g 1000 -m 4755 /dev/null "$TARGET_ROOT/etc/owned"
`

// tryBuild makes a tiny image, since only trying shows what a kernel, a
// security module or a container allows.
func tryBuild(ctx context.Context, program string) (warnings, err error) {
	dir, err := os.MkdirTemp("", "ingot-doctor")
	if err != nil {
		return nil, fmt.Errorf("%w; fix: set TMPDIR to a folder that you can write", err)
	}
	defer os.RemoveAll(dir)
	err = errors.Join(
		os.MkdirAll(filepath.Join(dir, "trial/root.d"), 0o755),
		os.WriteFile(filepath.Join(dir, "trial/root.d/10-trial"), []byte(trialHook), 0o755),
		os.WriteFile(filepath.Join(dir, "trial/element-provides"), []byte("operating-system\n"), 0o644),
	)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, "-n", "--no-cache", "-o", filepath.Join(dir, "image"), "trial")
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Env = append(slices.DeleteFunc(os.Environ(), shapesTheImage), "ELEMENTS_PATH="+dir, "DIB_NO_TIMESTAMP=1")
	output, err := cmd.CombinedOutput()
	if _, cause, found := strings.Cut(string(output), "ERROR: "); err != nil && found {
		return nil, errors.New(cause)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	for line := range strings.Lines(string(output)) {
		if text, found := strings.CutPrefix(line, "WARNING: "); found {
			warnings = errors.Join(warnings, errors.New(strings.TrimSpace(text)))
		}
	}
	return warnings, nil
}

func shapesTheImage(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return !slices.Contains([]string{"PATH", "HOME", "USER", "TMPDIR", "TMP_DIR", "XDG_CACHE_HOME", "DIB_IMAGE_CACHE", "DIB_NO_TMPFS", "KUBERNETES_SERVICE_HOST"}, name)
}
