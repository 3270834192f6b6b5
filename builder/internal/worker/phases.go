package worker

import (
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
	"github.com/ingot/ingot/builder/internal/plan"
	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/elements"
)

// run takes the plan from an empty folder to published files.
func (b *build) run() (outputs []string, err error) {
	if err := b.prepare(); err != nil {
		return nil, err
	}
	defer func() { b.cache.Close(err == nil) }()
	err = inOrder(b.makeBase, b.checkLockedBase, b.install, b.measure, b.finalise, b.cleanUp, b.listPackages)
	b.sandbox.KillOthers()
	if err != nil {
		return nil, err
	}
	image, err := b.seal()
	if err == nil {
		err = b.runner.Lender.CheckImage()
	}
	if err != nil {
		return nil, err
	}
	b.cache.Finish()
	return b.export(image)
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
	phase := hooks.Phase{Phase: elements.Phases[index], Env: b.env, BeforeHook: b.coverGRUB}
	if name == "root" || name == "cleanup" {
		phase.Env = b.env.With(environ.Env{"TARGET_ROOT": workdir.Root})
	}
	return phase
}

func (b *build) makeBase() error {
	b.shims = grub.Shims{Root: root}
	if b.layout.Original != nil {
		// Its ids are final, and no later hook will mend what a new kernel writes.
		b.shims.Layout = b.layout
	}
	phase := b.phase("root")
	phase.BeforeHook = func() (bool, error) {
		if err := root.CheckTopFolders(); err != nil {
			return false, err
		}
		return b.coverGRUB()
	}
	if err := b.runner.Run(phase); err != nil {
		return err
	}
	// environment.d may have declared further secrets.
	b.describeCall()
	entries, err := os.ReadDir(workdir.Root)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() != "tmp" && e.Name() != "lost+found" }) {
		return errors.New("root.d left the image empty; the element that provides operating-system must fill $TARGET_ROOT")
	}
	return inOrder(root.CheckTopFolders, b.addInstallTypeDefault, root.EnsureTmp, root.LendResolvConf, b.mountKernel)
}

func (b *build) mountKernel() error { return b.sandbox.MountKernel(workdir.Root) }

func (b *build) addInstallTypeDefault() error {
	path := filepath.Join(workdir.Hooks, plan.InstallTypeFile)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(b.plan.InstallTypeScript), 0o644))
}

func (b *build) install() error {
	for _, name := range []string{"extra-data", "pre-install", "install", "post-install", "post-root"} {
		phase := b.phase(name)
		if name == "install" && len(b.plan.Packages) > 0 {
			phase.Last = append([]string{"install-packages"}, b.plan.Packages...)
		}
		if err := b.runner.Run(phase); err != nil {
			return err
		}
	}
	return chroot.Unmount(workdir.Root)
}

// measure is where upstream makes the disk. Here the tree stays a directory,
// and later hooks learn what the disk will be.
func (b *build) measure() error {
	t, err := b.list()
	if err != nil {
		return err
	}
	if err := b.chooseIDs(t); err != nil {
		return err
	}
	b.reportSizes(t)
	size, err := b.layout.Size(b.plan.Disk.Sizing, t)
	if err != nil && b.plan.Disk.Needed {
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
	if b.plan.Disk.KeepsFstab {
		return nil
	}
	return root.WriteFile("/etc/fstab", []byte(b.layout.Fstab()), 0o644)
}

func (b *build) runBlockDevicePhase() error {
	phase := b.phase("block-device")
	phase.BeforeHook = nil // The image is elsewhere meanwhile.
	phase.CheckOutput = func(lastLines []string) error {
		if slices.ContainsFunc(lastLines, func(line string) bool { return strings.HasPrefix(line, "IMAGE_BLOCK_DEVICE=") }) {
			return fmt.Errorf("it made a block device of its own, which a build without devices cannot fill; describe the disk in %s", plan.LayoutVariable)
		}
		return nil
	}
	const builtDir = workdir.Build + "/built"
	return inOrder(
		func() error { return os.Rename(workdir.Root, builtDir) },
		func() error { return b.runner.Run(phase) },
		func() error { return os.Rename(builtDir, workdir.Root) },
	)
}

func (b *build) finalise() error {
	if err := b.mountKernel(); err != nil {
		return err
	}
	b.shims.Layout = b.layout
	for _, name := range []string{"pre-finalise", "finalise"} {
		if err := b.runner.Run(b.phase(name)); err != nil {
			return err
		}
	}
	return nil
}

// runInImageTo runs a command of the builder's own in the image.
func (b *build) runInImageTo(output *os.File, args ...string) (status int, err error) {
	return b.sandbox.Run(chroot.Command{
		Root: workdir.Root, Args: args, Env: []string{"PATH=" + chroot.SystemPath, "LC_ALL=C"}, Umask: buildUmask, Output: output,
	})
}

func (b *build) runInImage(args ...string) error {
	status, err := b.runInImageTo(b.runner.Output.File(), args...)
	if lastLines := b.runner.Output.Drain(); status != 0 {
		return fmt.Errorf("%s failed with status %d: %s", args[0], status, strings.Join(lastLines, "\n"))
	}
	return err
}
