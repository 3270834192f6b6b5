// Package grub lets GRUB's tools work on a directory that is not yet a disk.
//
// grub-mkconfig asks grub-probe about devices, and grub-install writes to
// one. While finalise.d runs, scripts that answer from the planned layout take
// their places; the image keeps the distribution's own programs.
package grub

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/formats/disk"
	"github.com/ingot/ingot/formats/layout"
)

//go:embed standins
var scripts embed.FS

const (
	// header starts every stand-in, and so tells it from the real program.
	header = "#!/bin/bash\n# Ingot's stand-in; it is gone when the build ends.\n"
	// asideSuffix is also where dpkg puts a diverted file.
	asideSuffix = ".distrib"
	// biosDir is where the grub-install stand-in leaves boot code for the disk.
	biosDir = "/tmp/ingot-bios-boot"
)

// tool is a program with a stand-in.
type tool struct {
	dir, name string
	// early tools are covered before they are installed, so that one hook can
	// install GRUB and run update-grub. Hooks test for grub-install to learn
	// whether GRUB is there, so it is not among them.
	early bool
}

// /usr/bin comes first, since Fedora's /usr/sbin has only links to it.
var tools = []tool{
	{"/usr/bin", "probe", false}, {"/usr/bin", "mkrelpath", true}, {"/usr/bin", "install", false},
	{"/usr/sbin", "probe", true}, {"/usr/sbin", "install", false},
}

// StandIns covers and uncovers the tools of one image.
type StandIns struct {
	Root   rootfs.Root
	Layout *layout.Layout
	// Run runs a command in the image.
	Run func(args ...string) error

	covered map[string]bool
}

const dpkgDivert = "/usr/bin/dpkg-divert"

// Cover puts the stand-ins in place, and reports whether any was missing. Call
// it again whenever packages may have been installed.
func (s *StandIns) Cover() (changed bool, err error) {
	for _, t := range tools {
		for _, prefix := range []string{"grub-", "grub2-"} {
			path := t.dir + "/" + prefix + t.name
			if !s.Root.Has(path) && (!t.early || prefix != "grub-" || !s.Root.Has(dpkgDivert)) {
				continue
			}
			if s.isStandIn(path) {
				continue
			}
			if err := s.cover(path, t.name); err != nil {
				return true, fmt.Errorf("stand in for %s: %w", path, err)
			}
			changed = true
		}
	}
	return changed, nil
}

func (s *StandIns) cover(path, name string) error {
	if !s.covered[path] {
		if err := s.divert("--add", path); err != nil {
			return err
		}
		if s.covered == nil {
			s.covered = map[string]bool{}
		}
		s.covered[path] = true
	}
	body, err := scripts.ReadFile("standins/" + name + ".bash")
	if err != nil {
		return err
	}
	if err := s.Root.Move(path, path+asideSuffix); err != nil {
		return err
	}
	return s.Root.WriteFile(path, append([]byte(header+describe(s.Layout)), body...), 0o755)
}

// Uncover puts the real tools back.
func (s *StandIns) Uncover() error {
	for _, t := range tools {
		for _, prefix := range []string{"grub-", "grub2-"} {
			path := t.dir + "/" + prefix + t.name
			if !s.covered[path] {
				continue
			}
			if err := s.uncover(path); err != nil {
				return fmt.Errorf("restore %s: %w", path, err)
			}
		}
	}
	s.covered = nil
	return nil
}

func (s *StandIns) uncover(path string) error {
	if !s.isStandIn(path) {
		// rpm has upgraded or removed the program meanwhile.
		return errors.Join(s.Root.Remove(path+asideSuffix), s.divert("--remove", path))
	}
	return errors.Join(s.Root.Remove(path), s.Root.Move(path+asideSuffix, path), s.divert("--remove", path))
}

func (s *StandIns) isStandIn(path string) bool {
	content, _ := s.Root.ReadFile(path)
	return bytes.HasPrefix(content, []byte(header))
}

// divert keeps dpkg from writing over a stand-in.
func (s *StandIns) divert(action, path string) error {
	if !s.Root.Has(dpkgDivert) || strings.Contains(path, "grub2-") {
		return nil
	}
	return s.Run(dpkgDivert, "--quiet", "--local", "--no-rename", action, path)
}

// BIOSBoot returns the boot code that grub-install was asked to write to the
// disk, or nil. Call it before the image's /tmp is emptied.
func BIOSBoot(root rootfs.Root) (*disk.BIOSBoot, error) {
	boot, err := root.ReadFile(biosDir + "/boot.img")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	core, coreErr := root.ReadFile(biosDir + "/core.img")
	return &disk.BIOSBoot{BootImage: boot, CoreImage: core}, errors.Join(err, coreErr)
}
