package builder

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/ingot/ingot/builder/internal/cache"
	"github.com/ingot/ingot/builder/internal/hooks"
	"github.com/ingot/ingot/builder/internal/hooks/shelllib"
	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/formats/tree"
)

// Paths in the sandbox. They are the same in every build, so that none of
// them makes one build differ from the next.
const (
	libraryDir  = chroot.Dir + "/elements"
	shellLibDir = chroot.Dir + "/lib"
	buildDir    = chroot.Dir + "/build"
	imageDir    = chroot.Dir + "/image"
	hooksDir    = buildDir + "/hooks"
	rootDir     = buildDir + "/mnt"
	builtDir    = buildDir + "/built"

	root = rootfs.Root(rootDir)
)

// buildUmask keeps the caller's umask out of the image.
const buildUmask = 0o022

// build is one job in progress, inside the sandbox.
type build struct {
	job
	*plan
	report      *reporter
	sandbox     *chroot.Sandbox
	runner      *hooks.Runner
	cache       *cache.Cache // nil with --no-cache
	idSeed      [32]byte
	areas       []workdir.Area
	callerUmask int
	started     time.Time
	account     account
	// keeping copies the disk images to the cache while the record is made.
	keeping sync.WaitGroup
}

// prepare sets up the sandbox and everything that the first hook expects.
func (b *build) prepare() (err error) {
	b.callerUmask, b.started = syscall.Umask(buildUmask), time.Now()
	// The same plan as the parent's, made before Enter hides the host's binfmt_misc.
	if b.plan, err = makePlan(b.Options, nil); err != nil {
		return err
	}
	mountPoint := filepath.Join(b.WorkDir, "root")
	b.sandbox, err = chroot.Enter(chroot.Config{Caller: b.Caller, MountPoint: mountPoint, Recorder: tree.Record{}})
	if err != nil {
		return err
	}
	if cause := b.sandbox.Unrecorded; cause != nil {
		b.report.Warn("hooks cannot make device nodes or privileged attributes on this host: " + cause.Error())
	}
	if b.emulator != "" {
		if err := b.sandbox.Emulate(b.arch, b.emulator); err != nil {
			return err
		}
	}
	if err := b.mountAreas(); err != nil {
		return err
	}
	err = errors.Join(
		os.Mkdir(rootDir, 0o755),
		os.Symlink(chroot.Executable, filepath.Join(chroot.BinDir, toolName)),
		os.MkdirAll(b.env["DIB_IMAGE_CACHE"], 0o755),
		b.linkEngine(),
		elements.ExtractLibrary(libraryDir),
		shelllib.Extract(shellLibDir),
		b.set.Merge(hooksDir),
	)
	if err != nil {
		return err
	}
	// Few hooks use this folder, so a home that cannot be written is no error.
	_ = os.MkdirAll(b.env["DIB_LOCKFILES"], 0o755)
	if err := inOrder(b.offerAgent, b.exportVariables, b.steadyVariables, b.offerPins, b.openCache); err != nil {
		return err
	}
	b.runner = &hooks.Runner{
		Sandbox: b.sandbox, Set: b.set, Root: rootDir, Dir: hooksDir, Secrets: &b.report.secrets, Report: b.report,
		Cache: b.cache,
	}
	b.runner.Output, err = hooks.NewOutput(b.report)
	return err
}

func (b *build) mountAreas() error {
	inMemory := !b.enabled("DIB_NO_TMPFS") && workdir.Memory() >= 2*b.minTmpfs
	for _, path := range []string{buildDir, imageDir} {
		area, err := workdir.Mount(b.WorkDir, path, inMemory)
		if err != nil {
			return err
		}
		b.areas = append(b.areas, area)
	}
	b.report.Log(fmt.Sprintf("Building in %s (%s)", buildDir, cmp.Or(b.areas[0].OnDisk, "memory")))
	return nil
}
