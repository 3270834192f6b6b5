package output

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/ingot/ingot/formats/internal/file/ociimage"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/store/clusterstore"
)

// qemuUser runs the virtual machine in KubeVirt's pods, and must be able to read the disk.
const qemuUser = 107

// planContainerDisk plans what KubeVirt takes: an OCI image with one qcow2 in /disk.
func planContainerDisk(r *request) (writer, error) {
	asQcow2 := *r
	asQcow2.format = "qcow2"
	disk, diskErr := planQcow2(&asQcow2)
	image, target, err := r.containerImage(ociimage.OCI)
	if err == nil && target.Place == ociimage.Registry && (r.wants("docker") || r.wants("oci")) {
		err = errors.New("-t containerdisk and -t docker or oci would replace each other at --docker-target; choose one")
	}
	container := containerWriter(image, target)
	w := writer{destination: container.destination}
	if container.send != nil {
		w.send = func(ctx context.Context, in input) (finish func() error, err error) {
			err = r.withDiskAsTree(ctx, disk, in, func(in input) (err error) {
				finish, err = container.send(ctx, in)
				return err
			})
			return finish, err
		}
	} else {
		w.stream = func(ctx context.Context, out io.Writer, in input) error {
			return r.withDiskAsTree(ctx, disk, in, func(in input) error { return container.stream(ctx, out, in) })
		}
	}
	return w, errors.Join(diskErr, err)
}

// withDiskAsTree writes the disk to a scratch folder, and hands use the tree that holds it.
func (r *request) withDiskAsTree(ctx context.Context, disk writer, in input, use func(input) error) error {
	const path = "/disk/disk.qcow2"
	dir, err := os.MkdirTemp(r.WorkDir, "containerdisk-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.Mkdir(dir+"/disk", 0o700); err != nil {
		return err
	}
	file, err := os.Create(dir + path)
	if err != nil {
		return err
	}
	defer file.Close()
	// Writing the disk is the first half of the work, and packing it the second.
	const half = 1 << 20
	progress := in.progress
	in.progress = func(done, total int64) { progress(done/(total/half+1), 2*half) }
	in.store, in.identity = nil, new(clusterstore.Key)
	if err := disk.fill(ctx, file, in); err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	in.progress = func(done, total int64) { progress(2*half-(total-done)/(total/half+1), 2*half) }
	in.tree = &tree.Tree{Dir: dir, Entries: []tree.Entry{
		{Path: "/", Type: tree.Directory, Mode: 0o755, ModTime: r.Time},
		{Path: "/disk", Type: tree.Directory, Mode: 0o755, UID: qemuUser, GID: qemuUser, ModTime: r.Time},
		{Path: path, Type: tree.Regular, Mode: 0o444, UID: qemuUser, GID: qemuUser, ModTime: r.Time, Size: info.Size()},
	}}
	return use(in)
}
