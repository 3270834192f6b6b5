package builder

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/builder/internal/finish/grub"
	"github.com/ingot/ingot/builder/internal/hooks"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/text/shellquote"
	"github.com/ingot/ingot/internal/text/textfile"
)

// run takes the job from an empty folder to published files.
func (b *build) run() (*Result, error) {
	if err := b.prepare(); err != nil {
		return nil, err
	}
	defer b.cache.Close()
	err := inOrder(b.makeBase, b.checkLockedBase, b.install, b.measure, b.finalise, b.cleanUp, b.listPackages, b.checkLockedPackages)
	b.sandbox.KillOthers()
	if err != nil {
		return nil, err
	}
	return b.export()
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// phase returns the named phase with the variables as they stand.
func (b *build) phase(name string) hooks.Phase {
	index := slices.IndexFunc(elements.Phases, func(p elements.Phase) bool { return p.Name == name })
	phase := hooks.Phase{Phase: elements.Phases[index], Env: b.env}
	if name == "root" || name == "cleanup" {
		phase.Env = b.env.With(environ.Env{"TARGET_ROOT": rootDir})
	}
	return phase
}

func (b *build) makeBase() error {
	phase := b.phase("root")
	phase.BeforeHook = func() (bool, error) { return false, root.CheckTopFolders() }
	if err := b.runner.Run(phase); err != nil {
		return err
	}
	entries, err := os.ReadDir(rootDir)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() != "tmp" && e.Name() != "lost+found" }) {
		return errors.New("root.d left the image empty; the element that provides operating-system must fill $TARGET_ROOT")
	}
	return inOrder(root.CheckTopFolders, b.addInstallTypeDefault, root.EnsureTmp, root.LendResolvConf, b.mountKernel)
}

func (b *build) mountKernel() error { return b.sandbox.MountKernel(rootDir) }

// addInstallTypeDefault goes through environment.d, so that the files before
// it there can choose another default.
func (b *build) addInstallTypeDefault() error {
	path := filepath.Join(hooksDir, installTypeFile)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(b.Options.installTypeDefault()), 0o644))
}

const installTypeFile = "environment.d/11-dib-install-type.bash"

func (o Options) installTypeDefault() string {
	return fmt.Sprintf("export %s=${%[1]s:-%s}\n", installTypeVariable, shellquote.Quote(cmp.Or(o.InstallType, "source")))
}

func (b *build) install() error {
	for _, name := range []string{"extra-data", "pre-install", "install", "post-install", "post-root"} {
		phase := b.phase(name)
		if packages := textfile.Items(b.Options.Packages...); name == "install" && len(packages) > 0 {
			phase.Last = append([]string{"install-packages"}, packages...)
		}
		if err := b.runner.Run(phase); err != nil {
			return err
		}
	}
	return chroot.Unmount(rootDir)
}

// measure is where upstream makes the disk. Here the tree stays a directory,
// and later hooks learn what the disk will be.
func (b *build) measure() error {
	b.cache.Touch()
	if err := b.chooseIDs(); err != nil {
		return err
	}
	t, err := tree.Scan(rootDir)
	if err != nil {
		return err
	}
	b.showUsage(t)
	size, err := b.layout.Size(b.sizing, t)
	if err != nil && b.outputs.NeedsDisk() {
		return err
	}
	b.env["DIB_IMAGE_SIZE"] = strconv.FormatInt(size>>10, 10)
	if err := b.runBlockDevicePhase(); err != nil {
		return err
	}
	b.env["IMAGE_BLOCK_DEVICE"], b.env["IMAGE_BLOCK_DEVICES"] = grub.Disk, grub.Devices(b.layout)
	for _, mountPoint := range b.layout.MountPoints() {
		if err := root.MkdirAll(mountPoint); err != nil {
			return err
		}
	}
	return root.WriteFile("/etc/fstab", []byte(b.layout.Fstab()), 0o644)
}

func (b *build) runBlockDevicePhase() error {
	phase := b.phase("block-device")
	phase.CheckOutput = func(lastLines []string) error {
		if slices.ContainsFunc(lastLines, func(line string) bool { return strings.HasPrefix(line, "IMAGE_BLOCK_DEVICE=") }) {
			return fmt.Errorf("it made a block device of its own, which a build without devices cannot fill; describe the disk in %s", layoutVariable)
		}
		return nil
	}
	return inOrder(
		func() error { return os.Rename(rootDir, builtDir) },
		func() error { return b.runner.Run(phase) },
		func() error { return os.Rename(builtDir, rootDir) },
	)
}

func (b *build) finalise() error {
	if err := b.mountKernel(); err != nil {
		return err
	}
	standIns := &grub.StandIns{Root: root, Layout: b.layout, Run: b.runInImage}
	for _, name := range []string{"pre-finalise", "finalise"} {
		phase := b.phase(name)
		phase.BeforeHook = standIns.Cover
		if err := b.runner.Run(phase); err != nil {
			return err
		}
	}
	return standIns.Uncover()
}

func (b *build) runInImage(args ...string) error {
	status, err := b.sandbox.Run(chroot.Command{
		Root: rootDir, Args: args, Env: []string{"PATH=" + chroot.SystemPath}, Umask: buildUmask, Output: b.runner.Output.File(),
	})
	if lastLines := b.runner.Output.Drain(); status != 0 {
		return fmt.Errorf("%s failed with status %d: %s", args[0], status, strings.Join(lastLines, "\n"))
	}
	return err
}

func (b *build) cleanUp() error { return b.runner.Run(b.phase("cleanup")) }
