package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/plan/original"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/read/imagefs"
)

// ExistingImageVariable tells the element existing-image what to unpack.
const ExistingImageVariable = "INGOT_EXISTING_IMAGE"

const newLayoutHint = "to lay the disk out anew, also name vm and a block-device-* element"

// readExistingImage looks into the image that the build is to change, if there is one.
func (p *planner) readExistingImage() {
	if p.request.ExistingImage == "" {
		return
	}
	p.existing = &original.Image{}
	path, err := filepath.Abs(p.request.ExistingImage)
	if info, statErr := os.Stat(path); err == nil && statErr == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file; name the image's file, such as image.qcow2", p.request.ExistingImage)
	}
	var image *original.Image
	if err == nil {
		// The hook that unpacks the image gives its warnings.
		image, err = original.Read(path, imagefs.Options{ScratchDir: cmp.Or(p.Call.Env["TMPDIR"], p.Call.Env["TMP_DIR"])})
	}
	if err != nil {
		p.problem(err)
		return
	}
	p.existing, p.Env[ExistingImageVariable] = image, path
	name, release := distributionNames(image.Distribution)
	p.setting("", "DISTRO_NAME", name)
	p.setting("", "DIB_RELEASE", release)
}

// packageMapNames are the distributions that elements' package maps know.
var packageMapNames = []string{"almalinux", "centos", "debian", "fedora", "rhel", "rocky", "ubuntu"}

// distributionNames spells a system as its own element would. A derivative
// goes by the name of its parent.
func distributionNames(d inventory.Distribution) (name, release string) {
	lineage := strings.Fields(d.ID + " " + d.Like)
	major, _, _ := strings.Cut(d.Release, ".")
	i := slices.IndexFunc(lineage, func(id string) bool { return slices.Contains(packageMapNames, id) })
	switch {
	case i < 0:
		return cmp.Or(d.ID, "linux"), d.Release
	case lineage[i] == "debian" || lineage[i] == "ubuntu":
		return lineage[i], d.Codename
	case d.ID == "centos":
		return d.ID, major + "-stream"
	}
	return lineage[i], major
}

// existingElements stand in for a distribution's element.
func (p *planner) existingElements() []string {
	managers := map[inventory.Manager][]string{inventory.Dpkg: {"dpkg"}, inventory.RPM: {"yum"}}
	return append([]string{"existing-image"}, managers[p.existing.Manager]...)
}

// keepExistingDisk reports whether the image's own layout is to be used.
func (p *planner) keepExistingDisk() bool {
	kept := p.existing.Layout
	if kept == nil {
		return false
	}
	settings := map[string]string{
		"--root-label (ROOT_LABEL)": p.Disk.Options.RootLabel, "--mkfs-options (MKFS_OPTS)": p.Disk.Options.MkfsOptions,
		"--max-online-resize (MAX_ONLINE_RESIZE)": p.Disk.Options.MaxOnlineResize, "FS_TYPE": p.Call.Env["FS_TYPE"],
		"--mkfs-journal-size (DIB_JOURNAL_SIZE)": p.Env["DIB_JOURNAL_SIZE"], "DIB_BLOCK_SIZE": p.Env["DIB_BLOCK_SIZE"],
	}
	for _, setting := range slices.Sorted(maps.Keys(settings)) {
		if settings[setting] != "" {
			p.problem(fmt.Errorf("%s cannot apply to the disk of %s, which is kept; %s", setting, p.request.ExistingImage, newLayoutHint))
		}
	}
	if p.Has("bootloader") && kept.Root().Label == "" {
		p.problem(errors.New("the element bootloader finds the root by its label, and the image's has none; " + newLayoutHint))
	}
	p.Disk.Layout, p.Disk.KeepsBIOS, p.Env["FS_TYPE"] = kept, p.existing.BootsByBIOS, string(kept.Root().Type)
	if kept.Holding("/boot/efi").Type == layout.VFAT {
		p.Env.SetDefault("DIB_BLOCK_DEVICE", "efi")
	} else if kept.Table != layout.NoTable {
		p.Env.SetDefault("DIB_BLOCK_DEVICE", string(kept.Table))
	}
	p.problem(kept.Check(p.Disk.Sizing))
	return true
}

// checkExistingImage needs to know the outputs.
func (p *planner) checkExistingImage() {
	if p.existing == nil {
		return
	}
	if p.existing.Arch != "" && p.existing.Arch != p.Arch {
		p.problem(fmt.Errorf("%s is for %s, not %s; leave out -a and unset ARCH", p.request.ExistingImage, p.existing.Arch, p.Arch))
	}
	if p.Disk.Layout == nil {
		return
	}
	unnamed := p.Disk.Layout.Source == defaultLayout
	if why := p.existing.WhyNoLayout; why != nil && unnamed && p.Disk.Needed {
		p.problem(fmt.Errorf("the layout of %s cannot be kept: %w; %s", p.request.ExistingImage, why, newLayoutHint))
	}
	p.Disk.KeepsFstab = p.Disk.Layout.Original != nil || unnamed && !p.Disk.Needed
}
