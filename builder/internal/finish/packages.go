package finish

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/host/capture"
)

// Packages is what an image's package manager has installed.
type Packages struct {
	// Manager is empty if the image has none.
	Manager inventory.Manager
	// List is nil if the manager could not be asked.
	List []inventory.Package
}

// RunFunc runs a command in the image, with both its outputs going to a file.
type RunFunc func(output *os.File, args ...string) (status int, err error)

// ListPackages must be called while programs can still run in the image.
func ListPackages(root rootfs.Root, run RunFunc) (Packages, error) {
	if status, _ := root.ReadFile(inventory.DpkgStatus); len(status) > 0 {
		packages, err := inventory.ParseDpkgStatus(status)
		inventory.AddDpkgLicenses(packages, root.ReadFile)
		return Packages{inventory.Dpkg, packages}, err
	}
	hasDatabase := func(dir string) bool {
		return slices.ContainsFunc(inventory.RPMFiles, func(name string) bool { return root.Has(dir + "/" + name) })
	}
	if i := slices.IndexFunc(inventory.RPMDatabases, hasDatabase); i >= 0 {
		packages, err := askRPM(root, run, inventory.RPMDatabases[i])
		return Packages{inventory.RPM, packages}, err
	}
	return Packages{List: []inventory.Package{}}, nil
}

// askRPM uses the image's own rpm, since the host's may not know its database.
func askRPM(root rootfs.Root, run RunFunc, database string) ([]inventory.Package, error) {
	if !root.Has(inventory.RPMQuery[0]) {
		return nil, errors.New("the image has rpm's database but not " + inventory.RPMQuery[0] + "; keep the rpm package installed")
	}
	// Even a query leaves files beside the database.
	const copied = "/tmp/ingot-rpmdb"
	defer func() { _ = root.Remove(copied) }()
	if err := copyFiles(root, database, copied); err != nil {
		return nil, fmt.Errorf("copy rpm's database: %w", err)
	}
	answer, err := capture.NewFile()
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	status, err := run(answer.File, slices.Concat(inventory.RPMQuery, []string{"--dbpath", copied})...)
	output, readErr := answer.Text()
	if err = cmp.Or(err, readErr); err != nil {
		return nil, fmt.Errorf("run the image's rpm: %w", err)
	}
	// rpm succeeds with no output when it cannot open its database.
	packages := inventory.ParseRPMQuery([]byte(output))
	if status != 0 || len(packages) == 0 {
		return nil, fmt.Errorf("the image's rpm listed %d packages and ended with status %d: %.500s", len(packages), status, output[max(0, len(output)-500):])
	}
	return packages, nil
}

// copyFiles copies the regular files of one folder of the image to another.
func copyFiles(root rootfs.Root, from, to string) error {
	entries, err := fs.ReadDir(root.FS(), from[1:])
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			continue
		}
		content, err := root.ReadFile(from + "/" + entry.Name())
		if err == nil {
			err = root.WriteFile(to+"/"+entry.Name(), content, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
