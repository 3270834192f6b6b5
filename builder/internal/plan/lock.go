package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ingot/ingot/builder/internal/plan/packagelock"
)

// planLock reads the lock, or checks that a new one can be written.
func (p *planner) planLock() {
	path := p.request.Lock
	p.LockPath = path
	if path == "" {
		return
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		p.checkWritable(filepath.Dir(path), "the lock", "--lock")
		return
	}
	if err == nil {
		p.Lock, err = packagelock.Parse(content)
	}
	switch {
	case errors.Is(err, packagelock.ErrNewer):
		p.problem(fmt.Errorf("cannot read the lock %s: %w; upgrade Ingot", path, err))
	case err != nil:
		p.problem(fmt.Errorf("cannot read the lock %s: %w; mend it, or give --lock a file that does not exist, for the build to write", path, err))
	case p.Lock.Architecture != p.Arch:
		p.problem(fmt.Errorf("the lock %s is for %s, and this build for %s; give each architecture a lock of its own", path, p.Lock.Architecture, p.Arch))
	}
}
