// Package grub lets GRUB's tools work on a directory that is not yet a disk.
//
// grub-mkconfig asks grub-probe about devices, and grub-install writes to one.
// During a build, scripts that answer from the planned layout take their
// places; the image keeps the distribution's own programs.
//
// A package may be installed and call its tools in one transaction. For that,
// the shims also come first on the PATH of packages' scripts, and each call
// covers the tools that have arrived since the last one.
package grub

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/formats/layout"
)

//go:embed shims
var scripts embed.FS

// shims/shim knows these too.
const (
	shimDir     = "/usr/lib/ingot-grub"
	shim        = shimDir + "/shim"
	asideSuffix = ".ingot-real"
	// scriptsPath comes first on the PATH of packages' scripts.
	scriptsPath = shimDir + "/bin"
	layoutFile  = shimDir + "/disk.bash"
)

var (
	// imitated are the tools that need a device, and callers those that run them by their full paths.
	imitated = []string{"editenv", "install", "mkrelpath", "probe"}
	callers  = []string{"mkconfig", "reboot", "set-default", "switch-to-blscfg"}
)

// family is a package manager, with the way in which its distributions ship GRUB.
type family struct {
	manager, prefix string
	// installed is a folder two levels deep that comes with GRUB's tools.
	installed string
	// settingsFile gets settings, which change the PATH of packages' scripts.
	settingsFile, settings string
}

var families = []family{
	{
		manager: "/usr/bin/apt-get", prefix: "grub-", installed: "/etc/grub.d", settingsFile: "/etc/apt/apt.conf.d/00ingot-grub",
		settings: `DPkg::Path "` + scriptsPath + `:/usr/sbin:/usr/bin:/sbin:/bin";` + "\n" + `DPkg::Post-Invoke:: "` + shim + `";`,
	},
	{
		manager: "/usr/bin/rpm", prefix: "grub2-", installed: "/boot/grub2", settingsFile: "/etc/rpm/macros.ingot-grub",
		settings: "%_install_script_path " + scriptsPath + ":/sbin:/bin:/usr/sbin:/usr/bin",
	},
}

// Shims covers and uncovers the tools of one image.
type Shims struct {
	Root rootfs.Root
	// Layout is nil until the disk's ids are chosen. Until then the shims give
	// the same answers in every build, so that images share their cached steps.
	Layout *layout.Layout

	// made is the folders that the image lacked.
	made []string
}

// Cover puts the shims in place, and reports whether it changed the image. Call
// it again whenever packages may have been installed.
func (s *Shims) Cover() (changed bool, err error) {
	if changed, err = s.cover(); err != nil {
		err = fmt.Errorf("put shims in the place of GRUB's tools: %w", err)
	}
	return changed, err
}

func (s *Shims) cover() (changed bool, err error) {
	exposed := slices.DeleteFunc(toolPaths(), func(tool string) bool { return !s.isProgram(tool) })
	present := slices.DeleteFunc(slices.Clone(families), func(f family) bool { return !s.Root.Has(f.manager) })
	if len(exposed) == 0 && len(present) == 0 && !s.Root.Has(shim) {
		return false, nil
	}
	if !s.Root.Has(shim) {
		changed, err = true, s.writeScripts()
	}
	description := describe(s.Layout)
	if old, _ := s.Root.ReadFile(layoutFile); string(old) != description {
		changed, err = true, errors.Join(err, s.Root.WriteFile(layoutFile, []byte(description), 0o644))
	}
	for _, f := range present {
		if !s.Root.Has(f.settingsFile) {
			changed, err = true, errors.Join(err, s.leadPath(f))
		}
	}
	for _, tool := range exposed {
		// /usr/sbin may be a link to /usr/bin.
		if err == nil && s.isProgram(tool) {
			changed, err = true, s.replace(tool)
		}
	}
	return changed, err
}

func (s *Shims) replace(tool string) error {
	if err := s.Root.Move(tool, tool+asideSuffix); err != nil {
		return err
	}
	return s.Root.Symlink(shim, tool)
}

func toolPaths() (paths []string) {
	for _, dir := range []string{"/usr/bin/", "/usr/sbin/"} {
		for _, f := range families {
			for _, name := range imitated {
				paths = append(paths, dir+f.prefix+name)
			}
		}
	}
	return paths
}

// isProgram is false of a link, and of a script that a hook has put in a shim's place.
func (s *Shims) isProgram(name string) bool {
	if _, ok := s.Root.RegularFile(name); !ok {
		return false
	}
	if !s.Root.Has(name + asideSuffix) {
		return true
	}
	content, _ := s.Root.ReadFile(name)
	return !bytes.HasPrefix(content, []byte("#!"))
}

func (s *Shims) writeScripts() error {
	entries, err := fs.ReadDir(scripts, "shims")
	for _, entry := range entries {
		content, readErr := scripts.ReadFile("shims/" + entry.Name())
		err = errors.Join(err, readErr, s.Root.WriteFile(shimDir+"/"+entry.Name(), content, 0o755))
	}
	return err
}

// leadPath makes the shims the first that packages' scripts find.
func (s *Shims) leadPath(f family) error {
	if dir := path.Dir(f.settingsFile); !s.Root.Has(dir) {
		s.made = append(s.made, dir)
	}
	err := errors.Join(s.Root.WriteFile(f.settingsFile, []byte(f.settings+"\n"), 0o644), s.Root.MkdirAll(scriptsPath))
	for _, name := range slices.Concat(imitated, callers) {
		if link := scriptsPath + "/" + f.prefix + name; !s.Root.Has(link) {
			// This leads nowhere until GRUB is installed, since scripts look for the tools to learn whether it is.
			err = errors.Join(err, s.Root.Symlink(f.installed+"/../.."+shim, link))
		}
	}
	return err
}

func (s *Shims) isShim(name string) bool {
	file, _ := s.Root.Path(name)
	found, _ := os.Readlink(file)
	return found == shim
}

// Uncover puts the real tools back, and leaves no trace of the shims.
func (s *Shims) Uncover() (err error) {
	for _, tool := range toolPaths() {
		if s.isShim(tool) {
			err = errors.Join(err, s.Root.Remove(tool), s.Root.Move(tool+asideSuffix, tool))
		} else if s.Root.Has(tool + asideSuffix) {
			// Its package has been upgraded or removed meanwhile.
			err = errors.Join(err, s.Root.Remove(tool+asideSuffix))
		}
	}
	for _, f := range families {
		if s.Root.Has(f.settingsFile) {
			err = errors.Join(err, s.Root.Remove(f.settingsFile))
		}
	}
	for _, dir := range s.made {
		if file, pathErr := s.Root.Path(dir); pathErr == nil {
			_ = os.Remove(file) // It stays if something else has been put there.
		}
	}
	if s.Root.Has(shimDir) {
		err = errors.Join(err, s.Root.Remove(shimDir))
	}
	if err != nil {
		return fmt.Errorf("put GRUB's own tools back: %w", err)
	}
	return nil
}
