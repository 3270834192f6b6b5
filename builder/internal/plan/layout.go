package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/finish/grub"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/formats/layout"
)

// LayoutVariable holds a layout, or its path after file://.
const LayoutVariable = "DIB_BLOCK_DEVICE_CONFIG"

// defaultLayout is the source of the layout when nothing names one.
const defaultLayout = "the default layout"

// Disk is the disk that the image will be.
type Disk struct {
	// Needed is unset if all outputs are archives. Hooks still learn the layout.
	Needed bool
	// KeepsFstab and KeepsBIOS are about an existing image's fstab and boot code.
	KeepsFstab, KeepsBIOS bool
	// Layout has ids that no image gets, unless it is an existing image's; see WithIDs.
	Layout  *layout.Layout
	Sizing  layout.Sizing
	Text    []byte
	Options layout.Options
}

// WithIDs returns the layout with ids that follow from a seed.
func (d Disk) WithIDs(seed [32]byte) (*layout.Layout, error) {
	if d.Layout.Original != nil {
		return d.Layout, nil
	}
	d.Options.Random = rand.NewChaCha8(seed)
	return layout.Parse(d.Layout.Source, d.Text, d.Options)
}

// Settings is all that the layout is made from, but for its ids.
func (d Disk) Settings() string {
	if d.Layout.Original != nil {
		return fmt.Sprint(d.Layout.Original.Path, d.Layout.Original.ModTime.UnixNano())
	}
	return fmt.Sprintf("%q %+v", d.Text, d.Options)
}

func (p *planner) planLayout() {
	r, d := p.request, &p.Disk
	d.Sizing.EFI = strings.Contains(strings.Join(p.Names(), " "), "block-device-efi")
	d.Sizing.ImageBytes, _ = p.amount(r.ImageSize, number{flag: "--image-size", variable: "DIB_IMAGE_SIZE", unit: "GiB", unitSize: gibibyte})
	if extra, given := p.amount(r.ImageExtraSize, number{flag: "--image-extra-size", variable: "DIB_IMAGE_EXTRA_SIZE", unit: "MiB", unitSize: mebibyte}); given {
		// To the layout, 0 means that none was given.
		d.Sizing.ExtraBytes = max(extra, 1)
	}
	journal, _ := p.amount(r.JournalSize, number{flag: "--mkfs-journal-size", variable: "DIB_JOURNAL_SIZE", unit: "MiB", unitSize: 1})
	blockSize, _ := p.amount("", number{variable: "DIB_BLOCK_SIZE", unit: "bytes", unitSize: 1})
	d.Options = layout.Options{
		RootType:        p.setting("", "FS_TYPE", "ext4"),
		RootLabel:       p.setting(r.RootLabel, "ROOT_LABEL", ""),
		MkfsOptions:     p.setting(r.MkfsOptions, "MKFS_OPTS", ""),
		MaxOnlineResize: p.setting(r.MaxOnlineResize, "MAX_ONLINE_RESIZE", ""),
		JournalMiB:      int(journal),
		BlockSize:       int(blockSize),
	}
	source, text, err := p.findLayout()
	if source == defaultLayout && p.existing != nil && p.keepExistingDisk() {
		return
	}
	var parsed *layout.Layout
	if err == nil {
		parsed, err = layout.Parse(source, text, d.Options)
	}
	if err != nil {
		p.problem(err)
		return
	}
	d.Layout, d.Text = parsed, text
	p.warn(parsed.Warnings...)
	p.problem(parsed.Check(d.Sizing))
}

func (p *planner) checkBootable() {
	if p.Disk.Layout != nil && p.Disk.Needed && p.Has("bootloader") {
		p.problem(grub.Check(p.Disk.Layout, p.Has("block-device-mbr", "block-device-gpt")))
	}
}

// findLayout returns the first of: the variable, an element's file for this
// architecture, an element's default file, the fallback.
func (p *planner) findLayout() (source string, text []byte, err error) {
	if path, isFile := strings.CutPrefix(p.Call.Env[LayoutVariable], "file://"); isFile {
		if text, err = os.ReadFile(path); err != nil {
			err = fmt.Errorf("%s: %w; give the path of a layout file after file://", LayoutVariable, err)
		}
		return path, text, err
	}
	if p.Call.Env[LayoutVariable] != "" {
		return LayoutVariable, []byte(p.Call.Env[LayoutVariable]), nil
	}

	// A user's element beats a built-in one; otherwise the later one wins.
	candidates := slices.Clone(p.members())
	slices.Reverse(candidates)
	slices.SortStableFunc(candidates, func(a, b elements.Element) int {
		return cmp.Compare(min(len(b.Dir), 1), min(len(a.Dir), 1))
	})
	for _, element := range candidates {
		for _, variant := range []string{p.Env["ARCH"], p.Arch, "default"} {
			name := "block-device-" + variant + ".yaml"
			if text, err = fs.ReadFile(element.FS, name); !errors.Is(err, fs.ErrNotExist) {
				return element.Path(name), text, err
			}
		}
	}
	return defaultLayout, []byte(layout.Fallback), nil
}
