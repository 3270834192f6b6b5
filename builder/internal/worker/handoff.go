package worker

import (
	"context"
	"syscall"

	"github.com/ingot/ingot/builder/internal/export"
	"github.com/ingot/ingot/builder/internal/finish"
	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/buildrecord"
)

// list lists the image's files as they are now.
func (b *build) list() (files *tree.Tree, err error) {
	if b.cache == nil {
		return tree.Scan(workdir.Root)
	}
	files, b.treeDigest, err = b.cache.List()
	b.authors = b.cache.Authors()
	return files, err
}

func (b *build) seal() (*finish.Image, error) {
	if err := chroot.Unmount(workdir.Root); err != nil {
		return nil, err
	}
	request := finish.Request{Root: root, Packages: b.packages, List: b.list, KeepsBIOS: b.plan.Disk.KeepsBIOS, Report: b.report}
	if b.plan.Disk.Needed {
		request.Layout = b.layout
	}
	if b.plan.Reproducible {
		request.Epoch = b.plan.Time
	}
	return finish.Seal(request)
}

func (b *build) export(image *finish.Image) ([]string, error) {
	syscall.Umask(b.callerUmask)
	request := export.Request{
		Plan: b.plan, Image: image, Layout: b.layout, IDSeed: b.idSeed, Scratch: workdir.Scratch, Attachments: workdir.Attachments,
		Started: b.started, Inputs: b.recordedInputs(), TreeDigest: b.treeDigest, Authors: b.authors, Report: b.report,
	}
	// Freeing the files takes about as long as syncing the outputs. What is left goes with the work folder.
	request.Release = func() { go func() { _ = workdir.RemoveAll(workdir.Root) }() }
	// The parent cancels by ending the whole sandbox.
	return export.Write(context.Background(), request)
}

func (b *build) recordedInputs() buildrecord.Inputs {
	inputs := buildrecord.Inputs{Arguments: []string{}, Variables: b.initialSettings(), BaseDigest: baseDigest()}
	for _, argument := range b.plan.Call.Args {
		inputs.Arguments = append(inputs.Arguments, b.report.Secrets.Apply(argument))
	}
	for _, name := range []string{
		"SOURCE_DATE_EPOCH", "ELEMENTS_PATH", "IMAGE_ELEMENT", "ARCH", "SKIP_BASE", "RAMDISK_ELEMENT",
		"FS_TYPE", "ROOT_LABEL", "MKFS_OPTS", "MAX_ONLINE_RESIZE", "QEMU_IMG_OPTIONS",
	} {
		if value := b.plan.Call.Env[name]; value != "" {
			inputs.Variables[name] = b.report.Secrets.Apply(value)
		}
	}
	return inputs
}
