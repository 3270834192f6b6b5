package builder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/finish/grub"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/formats/layout"
)

const layoutVariable = "DIB_BLOCK_DEVICE_CONFIG"

func (p *plan) planLayout() {
	p.sizing = layout.Sizing{
		ImageBytes: p.amount("DIB_IMAGE_SIZE", "--image-size", "GiB", gibibyte),
		ExtraBytes: p.amount("DIB_IMAGE_EXTRA_SIZE", "--image-extra-size", "MiB", mebibyte),
		EFI:        strings.Contains(strings.Join(p.names(), " "), "block-device-efi"),
	}
	if p.env["DIB_IMAGE_EXTRA_SIZE"] != "" {
		// To the layout, 0 means that none was given.
		p.sizing.ExtraBytes = max(p.sizing.ExtraBytes, 1)
	}
	p.layoutOptions = layout.Options{
		RootType:        p.env["FS_TYPE"],
		RootLabel:       p.env["ROOT_LABEL"],
		MkfsOptions:     p.env["MKFS_OPTS"],
		MaxOnlineResize: p.env["MAX_ONLINE_RESIZE"],
		JournalMiB:      int(p.amount("DIB_JOURNAL_SIZE", "--mkfs-journal-size", "MiB", 1)),
		BlockSize:       int(p.amount("DIB_BLOCK_SIZE", "", "bytes", 1)),
	}
	source, text, err := p.findLayout()
	if err == nil {
		p.layout, err = layout.Parse(source, text, p.layoutOptions)
		p.layoutText = text
	}
	if err != nil {
		p.layout = nil
		p.problem(err)
		return
	}
	p.warnings = append(p.warnings, p.layout.Warnings...)
	p.problem(p.layout.Check(p.sizing))
}

func (p *plan) checkBootable() {
	names := p.names()
	if p.layout != nil && p.outputs != nil && p.outputs.NeedsDisk() && slices.Contains(names, "bootloader") {
		p.problem(grub.Check(p.layout, slices.Contains(names, "block-device-mbr") || slices.Contains(names, "block-device-gpt")))
	}
}

// storageKinds lists what the image's tools and initramfs must know to use the disk.
func (p *plan) storageKinds() string {
	var kinds []string
	for _, filesystem := range p.layout.Filesystems {
		kinds = append(kinds, string(filesystem.Type))
	}
	for _, group := range p.layout.VolumeGroups {
		kinds = append(kinds, "lvm")
		for _, volume := range group.Volumes {
			kinds = append(kinds, string(volume.Type))
		}
	}
	slices.Sort(kinds)
	return strings.Join(slices.Compact(kinds), " ")
}

func (p *plan) rootGroup() string {
	if group, _ := p.layout.VolumeOf(p.layout.Root()); group != nil {
		return group.Name
	}
	return ""
}

// findLayout returns the first of: the variable, an element's file for this
// architecture, an element's default file, the fallback.
func (p *plan) findLayout() (source string, text []byte, err error) {
	if path, isFile := strings.CutPrefix(p.env[layoutVariable], "file://"); isFile {
		if text, err = os.ReadFile(path); err != nil {
			err = fmt.Errorf("%s: %w; give the path of a layout file after file://", layoutVariable, err)
		}
		return path, text, err
	}
	if p.env[layoutVariable] != "" {
		return layoutVariable, []byte(p.env[layoutVariable]), nil
	}

	// A user's element beats a built-in one; otherwise the later one wins.
	candidates := slices.Clone(p.members())
	slices.Reverse(candidates)
	slices.SortStableFunc(candidates, func(a, b elements.Element) int {
		return cmp.Compare(min(len(b.Dir), 1), min(len(a.Dir), 1))
	})
	for _, element := range candidates {
		for _, variant := range []string{p.env["ARCH"], p.arch, "default"} {
			name := "block-device-" + variant + ".yaml"
			if text, err = fs.ReadFile(element.FS, name); !errors.Is(err, fs.ErrNotExist) {
				return element.Path(name), text, err
			}
		}
	}
	return "the default layout", []byte(layout.Fallback), nil
}
