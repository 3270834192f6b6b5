package worker

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/builder/internal/finish"
	"github.com/ingot/ingot/builder/internal/hooks/ingottool"
	"github.com/ingot/ingot/builder/internal/workdir"
)

// offerPins lets the dpkg element hold apt to the lock. The file is named by
// its content, so that the step cache sees a change in the variable.
func (b *build) offerPins() error {
	const variable = "INGOT_APT_PINS"
	delete(b.env, variable)
	if b.plan.Lock == nil {
		return nil
	}
	pins := []byte(b.plan.Lock.AptPins())
	if len(pins) == 0 {
		return nil
	}
	b.env[variable] = fmt.Sprintf("%s/apt-pins-%x", workdir.Build, sha256.Sum256(pins))
	return os.WriteFile(b.env[variable], pins, 0o644)
}

// baseDigest is that of the container or cloud image that root.d unpacked.
func baseDigest() string {
	digest, _ := os.ReadFile(filepath.Join(workdir.Build, ingottool.BaseDigestFile))
	return strings.TrimSpace(string(digest))
}

func (b *build) checkLockedBase() error {
	if b.plan.Lock == nil {
		return nil
	}
	return b.brokenLock(b.plan.Lock.CheckBase(baseDigest()))
}

// listPackages notes the image's packages, while programs can still run in it.
// Only a build with a lock depends on them.
func (b *build) listPackages() (err error) {
	b.packages, err = finish.ListPackages(root, b.runInImageTo)
	switch {
	case err != nil && b.plan.LockPath != "":
		return fmt.Errorf("list the image's packages for --lock: %w", err)
	case err != nil:
		b.report.Warn("the record and the SBOM list no packages: " + err.Error())
	case b.plan.Lock != nil:
		return b.brokenLock(b.plan.Lock.CheckPackages(b.packages.List))
	}
	return nil
}

func (b *build) brokenLock(how error) error {
	if how == nil {
		return nil
	}
	return fmt.Errorf("the build does not match the lock %s: %w, or delete the lock to have the next build write a new one", b.plan.LockPath, how)
}
