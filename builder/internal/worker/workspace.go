package worker

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/ingot/ingot/builder/internal/base/engine"
	"github.com/ingot/ingot/builder/internal/cache"
	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/builder/internal/finish"
	"github.com/ingot/ingot/builder/internal/finish/grub"
	"github.com/ingot/ingot/builder/internal/hooks"
	"github.com/ingot/ingot/builder/internal/hooks/shelllib"
	"github.com/ingot/ingot/builder/internal/lend"
	"github.com/ingot/ingot/builder/internal/plan"
	"github.com/ingot/ingot/builder/internal/report"
	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/tree"
)

const root = rootfs.Root(workdir.Root)

// buildUmask keeps the caller's umask out of the image.
const buildUmask = 0o022

// build is one job in progress, inside the sandbox.
type build struct {
	plan    *plan.Plan
	caller  chroot.Caller
	workDir string
	report  *report.Reporter

	sandbox *chroot.Sandbox
	runner  *hooks.Runner
	cache   *cache.Cache // nil with --no-cache
	areas   []workdir.Area
	// env is what the next phase's hooks get.
	env environ.Env
	// layout has its final ids from chooseIDs on.
	layout      *layout.Layout
	idSeed      [32]byte
	packages    finish.Packages
	treeDigest  string
	shims       grub.Shims
	authors     map[string]string
	callerUmask int
	started     time.Time
}

// prepare sets up the sandbox and everything that the first hook expects.
func (b *build) prepare() (err error) {
	b.callerUmask, b.started = syscall.Umask(buildUmask), time.Now()
	b.env, b.layout = b.plan.Env, b.plan.Disk.Layout
	mountPoint := filepath.Join(b.workDir, "root")
	b.sandbox, err = chroot.Enter(chroot.Config{Caller: b.caller, MountPoint: mountPoint, Recorder: tree.Record{}})
	if err != nil {
		return err
	}
	if cause := b.sandbox.Unrecorded; cause != nil {
		b.report.Warn("hooks cannot make device nodes or privileged attributes on this host: " + cause.Error())
	}
	if b.plan.Host.Emulator != "" {
		if err := b.sandbox.Emulate(b.plan.Arch, b.plan.Host.Emulator); err != nil {
			return err
		}
	}
	if err := b.mountAreas(); err != nil {
		return err
	}
	err = errors.Join(
		os.Mkdir(workdir.Root, 0o755),
		os.Symlink(chroot.Executable, filepath.Join(chroot.BinDir, ToolName)),
		os.MkdirAll(b.plan.Cache.Dir, 0o755),
		os.Symlink(EngineDir(b.workDir), engine.Dir),
		elements.ExtractLibrary(workdir.Library),
		shelllib.Extract(workdir.ShellLib),
		b.plan.Set.Merge(workdir.Hooks),
	)
	if err != nil {
		return err
	}
	// Few hooks use this folder, so a home that cannot be written is no error.
	_ = os.MkdirAll(b.plan.Cache.LockDir, 0o755)
	if err := inOrder(b.offerAgent, b.exportVariables, b.steadyVariables, b.offerPins, b.openCache); err != nil {
		return err
	}
	b.runner = &hooks.Runner{
		Sandbox: b.sandbox, Set: b.plan.Set, Root: workdir.Root, Dir: workdir.Hooks, Report: b.report, Cache: b.cache,
	}
	if b.runner.Output, err = hooks.NewOutput(b.report); err != nil {
		return err
	}
	b.runner.Lender, err = lend.Open(lend.Config{Env: b.plan.Call.Env, Secrets: b.plan.SecretFiles, Run: b.runInImage, Warn: b.report.Warn})
	return err
}

// offerAgent uses the hooks tree because only the steps that open a file there
// depend on it: a new agent does not make the cache install packages again.
func (b *build) offerAgent() error {
	if b.plan.Host.Agent == "" {
		return nil
	}
	program, err := os.ReadFile(b.plan.Host.Agent)
	if err != nil {
		return fmt.Errorf("read the node agent: %w", err)
	}
	return os.WriteFile(workdir.Hooks+"/ingot-agent.bin", program, 0o755)
}

func (b *build) openCache() (err error) {
	if b.plan.Cache.Off {
		return nil
	}
	b.cache, err = cache.Open(b.plan, b.sandbox, b.report)
	return err
}

func (b *build) mountAreas() error {
	inMemory := !b.plan.Host.OnDisk && workdir.Memory() >= 2*b.plan.Host.MinMemory
	for _, path := range []string{workdir.Build, workdir.Scratch} {
		area, err := workdir.Mount(b.workDir, path, inMemory)
		if err != nil {
			return err
		}
		b.areas = append(b.areas, area)
	}
	b.report.Log(fmt.Sprintf("Building in %s (%s)", workdir.Build, cmp.Or(b.areas[0].OnDisk, "memory")))
	// Kubernetes kills every process at the limit, so this may be the only hint.
	if limit, limited := workdir.MemoryLimit(); limited {
		b.report.Log(fmt.Sprintf("The build's cgroup limits memory to %d MiB", limit>>20))
	}
	if warning := b.areas[0].Warning; warning != "" {
		b.report.Warn(warning)
	}
	return nil
}
