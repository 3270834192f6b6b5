package builder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/builder/internal/hooks/ingottool"
	"github.com/ingot/ingot/builder/internal/plan/packagelock"
)

// planLock reads the lock, or checks that a new one can be written.
func (p *plan) planLock() {
	path := p.options.Lock
	if path == "" {
		return
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		p.checkWritable(filepath.Dir(path), "the lock", "--lock")
		return
	}
	if err == nil {
		p.lock, err = packagelock.Parse(content)
	}
	switch {
	case errors.Is(err, packagelock.ErrNewer):
		p.problem(fmt.Errorf("cannot read the lock %s: %w; upgrade Ingot", path, err))
	case err != nil:
		p.problem(fmt.Errorf("cannot read the lock %s: %w; mend it, or give --lock a file that does not exist, for the build to write", path, err))
	case p.lock.Architecture != p.arch:
		p.problem(fmt.Errorf("the lock %s is for %s, and this build for %s; give each architecture a lock of its own", path, p.lock.Architecture, p.arch))
	}
}

// offerPins lets the dpkg element hold apt to the lock. The file is named by
// its content, so that the step cache sees a change in the variable.
func (b *build) offerPins() error {
	const variable = "INGOT_APT_PINS"
	delete(b.env, variable)
	if b.lock == nil {
		return nil
	}
	pins := []byte(b.lock.AptPins())
	if len(pins) == 0 {
		return nil
	}
	b.env[variable] = fmt.Sprintf("%s/apt-pins-%x", buildDir, sha256.Sum256(pins))
	return os.WriteFile(b.env[variable], pins, 0o644)
}

// baseDigest is that of the container or cloud image that root.d unpacked.
func baseDigest() string {
	digest, _ := os.ReadFile(filepath.Join(buildDir, ingottool.BaseDigestFile))
	return strings.TrimSpace(string(digest))
}

func (b *build) checkLockedBase() error {
	if b.lock == nil {
		return nil
	}
	return b.brokenLock(b.lock.CheckBase(baseDigest()))
}

func (b *build) checkLockedPackages() error {
	if b.lock == nil {
		return nil
	}
	return b.brokenLock(b.lock.CheckPackages(b.account.Packages))
}

func (b *build) brokenLock(how error) error {
	if how == nil {
		return nil
	}
	return fmt.Errorf("the build does not match the lock %s: %w, or delete the lock to have the next build write a new one", b.Options.Lock, how)
}

// attachLock has a new lock appear together with the outputs.
func (b *build) attachLock() error {
	if b.Options.Lock == "" || b.lock != nil {
		return nil
	}
	lock := packagelock.Lock{Architecture: b.arch, Base: baseDigest(), Manager: b.account.Image.PackageManager, Packages: b.account.Packages}
	if lock.Manager == "" && lock.Base == "" {
		b.report.Warn("the lock " + b.Options.Lock + " pins nothing: the image has no base digest, and neither dpkg's nor rpm's packages")
	}
	return b.outputs.Attach(b.Options.Lock, lock.Encode())
}
