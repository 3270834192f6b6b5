package builder

import (
	"context"
	"os"
	"path/filepath"
	"syscall"

	"github.com/ingot/ingot/builder/internal/finish/grub"
	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/formats/disk"
	"github.com/ingot/ingot/formats/tree"
)

// export turns the tree that the hooks left into the files asked for.
func (b *build) export() (*Result, error) {
	// The parent cancels by ending the whole sandbox.
	ctx := context.Background()
	t, bios, err := b.seal()
	if err != nil {
		return nil, err
	}
	defer b.outputs.Discard()
	syscall.Umask(b.callerUmask)

	if b.outputs.NeedsTree() {
		err := b.report.Step("write archives", "", func() error { return b.outputs.WriteTree(ctx, t, b.report) })
		if err != nil {
			return nil, err
		}
	}
	if b.outputs.NeedsDisk() {
		if err := b.writeImages(ctx, t, bios); err != nil {
			return nil, err
		}
	}
	err = inOrder(b.attachHookFiles, b.attachLock, b.attachRecord)
	b.keeping.Wait()
	if err != nil {
		return nil, err
	}
	files, err := b.outputs.Publish()
	return &Result{Outputs: files}, err
}

// seal takes the build's traces out of the image and lists what remains.
func (b *build) seal() (*tree.Tree, *disk.BIOSBoot, error) {
	if err := chroot.Unmount(rootDir); err != nil {
		return nil, nil, err
	}
	bios, err := grub.BIOSBoot(root)
	if err != nil {
		return nil, nil, err
	}
	if err := inOrder(root.RestoreResolvConf, root.Tidy, b.normaliseFiles); err != nil {
		return nil, nil, err
	}
	t, err := b.scanAndLabel()
	if err == nil {
		err = b.normaliseTimes(t)
	}
	if err == nil {
		b.cache.Touch()
		err = b.describeImage(t, bios)
	}
	return t, bios, err
}

// writeImages writes the outputs that hold a disk, or takes them from the cache.
func (b *build) writeImages(ctx context.Context, t *tree.Tree, bios *disk.BIOSBoot) error {
	size, err := b.layout.Size(b.sizing, t)
	if err != nil {
		return err
	}
	b.account.Image.MinDiskBytes = size
	key, err := b.outputKey(size, bios)
	if err != nil {
		return err
	}
	b.cache.ForgetTree()
	if b.cache.ReuseOutputs(key, b.outputs) {
		b.report.Log("cache: the disk is the same as in an earlier build")
		return nil
	}
	raw := filepath.Join(imageDir, "image0.raw")
	if err := b.report.Step("make the disk", "", func() error { return b.writeDisk(ctx, raw, size, t, bios) }); err != nil {
		return err
	}
	release(rootDir)
	if err := b.report.Step("write images", "", func() error { return b.outputs.WriteDisk(ctx, raw, b.report) }); err != nil {
		return err
	}
	release(raw)
	b.keeping.Go(func() { b.cache.KeepOutputs(key, b.outputs) })
	return nil
}

// release gives the space or memory of what is used up to the steps that
// follow. Whatever it leaves goes with the work folder.
func release(path string) { go func() { _ = workdir.RemoveAll(path) }() }

func (b *build) writeDisk(ctx context.Context, path string, size int64, t *tree.Tree, bios *disk.BIOSBoot) error {
	scratch, err := os.MkdirTemp(buildDir, "scratch")
	if err != nil {
		return err
	}
	return disk.Write(ctx, disk.Request{
		Path: path, Size: size, Layout: b.layout, Tree: t, ScratchDir: scratch,
		Time: b.time, Clamp: b.clampTimes, BIOS: bios,
		Progress: func(done, total int64) { b.report.Progress("filesystems", done, total) },
	})
}
