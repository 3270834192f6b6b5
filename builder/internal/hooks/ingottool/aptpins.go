package ingottool

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/ingot/ingot/builder/internal/plan/packagelock"
)

const dpkgManifestVariable = "DIB_DPKG_MANIFEST"

// dpkgWord matches a package's name, with any architecture, and a version.
var dpkgWord = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.+:~-]*$`)

// pinPackages holds apt to the versions in an earlier build's manifest.
func pinPackages([]string) error {
	manifest, err := readNamedFile(dpkgManifestVariable)
	if manifest == nil {
		return err
	}
	pins, err := aptPins(manifest)
	if err != nil {
		return fmt.Errorf("%s: %w; set %s to the dib-manifest-dpkg file of an earlier build",
			os.Getenv(dpkgManifestVariable), err, dpkgManifestVariable)
	}
	return writeImageFile("/etc/apt/preferences", strings.NewReader(pins))
}

func aptPins(manifestJSON []byte) (string, error) {
	var manifest struct {
		Packages []struct{ Package, Version string }
	}
	if err := json.Unmarshal(manifestJSON, &manifest); err != nil {
		return "", err
	}
	if manifest.Packages == nil {
		return "", errors.New(`it has no "packages" list`)
	}
	var pins strings.Builder
	for i, entry := range manifest.Packages {
		if !dpkgWord.MatchString(entry.Package) || !dpkgWord.MatchString(entry.Version) {
			return "", fmt.Errorf("entry %d has the package %q and the version %q", i+1, entry.Package, entry.Version)
		}
		pins.WriteString(packagelock.AptPin(entry.Package, entry.Version))
	}
	return pins.String(), nil
}
