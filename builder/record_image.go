package builder

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/formats/disk"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

// listPackages notes the image's packages, while programs can still run in it.
// Only a build with a lock depends on them.
func (b *build) listPackages() error {
	var err error
	b.account.Image.PackageManager, b.account.Packages, err = b.installedPackages()
	switch {
	case err != nil && b.Options.Lock != "":
		return fmt.Errorf("list the image's packages for --lock: %w", err)
	case err != nil:
		b.report.Warn("the record and the SBOM list no packages: " + err.Error())
	}
	return nil
}

func (b *build) installedPackages() (inventory.Manager, []inventory.Package, error) {
	if status, _ := root.ReadFile(inventory.DpkgStatus); len(status) > 0 {
		packages, err := inventory.ParseDpkgStatus(status)
		return inventory.Dpkg, packages, err
	}
	hasDatabase := func(dir string) bool {
		return slices.ContainsFunc([]string{"rpmdb.sqlite", "Packages", "Packages.db"}, func(name string) bool { return root.Has(dir + "/" + name) })
	}
	if i := slices.IndexFunc(inventory.RPMDatabases, hasDatabase); i >= 0 {
		packages, err := b.askRPM(inventory.RPMDatabases[i])
		return inventory.RPM, packages, err
	}
	return "", []inventory.Package{}, nil
}

// askRPM uses the image's own rpm, since the host's may not know its database.
func (b *build) askRPM(database string) ([]inventory.Package, error) {
	if !root.Has(inventory.RPMQuery[0]) {
		return nil, errors.New("the image has rpm's database but not " + inventory.RPMQuery[0] + "; keep the rpm package installed")
	}
	// Even a query leaves files beside the database.
	const copied = "/tmp/ingot-rpmdb"
	defer func() { _ = root.Remove(copied) }()
	if err := copyFiles(database, copied); err != nil {
		return nil, fmt.Errorf("copy rpm's database: %w", err)
	}
	answer, err := os.Create(filepath.Join(imageDir, "rpm-packages"))
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	status, err := b.sandbox.Run(chroot.Command{
		Root: rootDir, Args: slices.Concat(inventory.RPMQuery, []string{"--dbpath", copied}),
		Env: []string{"PATH=" + chroot.SystemPath, "LC_ALL=C"}, Umask: buildUmask, Output: answer,
	})
	output, readErr := os.ReadFile(answer.Name())
	if err = cmp.Or(err, readErr); err != nil {
		return nil, fmt.Errorf("run the image's rpm: %w", err)
	}
	// rpm succeeds with no output when it cannot open its database.
	packages := inventory.ParseRPMQuery(output)
	if status != 0 || len(packages) == 0 {
		return nil, fmt.Errorf("the image's rpm listed %d packages and ended with status %d: %.500s", len(packages), status, output[max(0, len(output)-500):])
	}
	return packages, nil
}

// copyFiles copies the regular files of one folder of the image to another.
func copyFiles(from, to string) error {
	dir, err := root.Follow(from)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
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

// describeImage notes the finished tree, before making a disk uses it up.
func (b *build) describeImage(t *tree.Tree, bios *disk.BIOSBoot) error {
	image := &b.account.Image
	image.Architecture, image.Firmware = b.arch, []string{}
	for _, name := range []string{"/usr/lib/os-release", "/etc/os-release"} {
		if content, err := root.ReadFile(name); err == nil {
			image.Distribution = inventory.ParseOSRelease(content)
		}
	}
	if b.outputs.NeedsDisk() {
		if bios != nil {
			image.Firmware = append(image.Firmware, buildrecord.BIOS)
		}
		if slices.ContainsFunc(t.Entries, b.isUEFILoader) {
			image.Firmware = append(image.Firmware, buildrecord.UEFI)
		}
	}
	if b.cache != nil {
		// This brings the cache's hashes up to date.
		if _, err := b.cache.TreeDigest(); err != nil {
			return err
		}
	}
	files, err := inventory.ListTree(t, b.cache.ContentHash)
	if err == nil {
		b.account.fileList, err = buildrecord.EncodeFiles(files)
	}
	return err
}

// removableLoader is what UEFI starts on a machine that has no boot entries.
var removableLoader = regexp.MustCompile(`(?i)/EFI/BOOT/BOOT\w+\.EFI$`)

func (b *build) isUEFILoader(e tree.Entry) bool {
	return b.layout.Holding(e.Path).Type == layout.VFAT && removableLoader.MatchString(e.Path)
}
