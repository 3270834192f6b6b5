package builder

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/ingot/ingot/builder/internal/base/engine"
)

// engineElements may have a container engine run outside the sandbox.
var engineElements = []string{"containerfile", "docker"}

func engineDir(workDir string) string { return filepath.Join(workDir, "engine") }

// serveEngine is the parent's half. It listens only for a build that needs it.
func (p *plan) serveEngine(ctx context.Context, workDir string) (stop func(), err error) {
	if !slices.ContainsFunc(p.names(), func(name string) bool { return slices.Contains(engineElements, name) }) {
		return func() {}, nil
	}
	return engine.Serve(ctx, engineDir(workDir), p.options.Env)
}

// linkEngine is the worker's half.
func (b *build) linkEngine() error { return os.Symlink(engineDir(b.WorkDir), engine.Dir) }
