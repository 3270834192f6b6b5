package output

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/ingot/ingot/formats/disk"
	"github.com/ingot/ingot/formats/internal/assemble"
	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/formats/internal/file/qcow"
	"github.com/ingot/ingot/formats/internal/volume/partition"
	"github.com/ingot/ingot/internal/store/clusterstore"
)

// Memory is where compressed clusters are remembered between builds. The zero
// value remembers nothing.
type Memory struct {
	// Dir is a folder that builds may share. Trouble with it fails no build.
	Dir string
	// Key, if it is not empty, stands for the whole disk. When the only disk
	// output is a compressed qcow2 image, the one that was written under the
	// same key is written again, whatever the request says.
	Key string
}

// AssembleDisk takes the place of disk.Write and WriteDisk: it writes the
// outputs that hold the requested disk, if there are any, and reports whether
// they were recalled by the memory's key. Only qemu-img needs a raw disk in
// between. The request's Path and Progress are not used. reporter may be nil.
func (s *Set) AssembleDisk(ctx context.Context, request disk.Request, memory Memory, reporter Reporter) (recalled bool, err error) {
	if !s.NeedsDisk() {
		return false, nil
	}
	if memory.Dir == "" || !slices.ContainsFunc(s.jobs, func(j *job) bool { return j.remembers }) {
		return false, s.assemble(ctx, request, input{}, reporter)
	}
	in := input{store: clusterstore.Open(memory.Dir)}
	defer in.store.Close()
	// Another output would be made anew, and differ from a recalled image.
	if !slices.ContainsFunc(s.jobs, func(j *job) bool { return j.format.source == fromDisk && !j.remembers }) {
		in.key = memory.Key
	}
	err = qcow.ErrForgotten
	if in.key != "" {
		err = s.writeAll(ctx, fromDisk, in, reporter)
	}
	if recalled = err == nil; errors.Is(err, qcow.ErrForgotten) {
		err = s.assemble(ctx, request, in, reporter)
	}
	forgotten := err
	switch {
	case err == nil:
		forgotten = in.store.Commit()
	case lacksSpace(err):
		// The new clusters may have taken the room that the image needs.
		in.store.Close()
		err = s.assemble(ctx, request, input{}, reporter)
	}
	if err == nil && forgotten != nil {
		s.reporter.Log("cache: the image's clusters were not stored: " + forgotten.Error() +
			"; make room there, or choose another folder with --image-cache")
	}
	return recalled, err
}

func (s *Set) assemble(ctx context.Context, r disk.Request, in input, reporter Reporter) error {
	return assemble.With(ctx, assemble.Request{
		Size: r.Size, Layout: r.Layout, Tree: r.Tree, ScratchDir: r.ScratchDir,
		Time: r.Time, Clamp: r.Clamp, BIOS: (*partition.BIOSBoot)(r.BIOS),
	}, func(d *extent.Disk) error {
		in.disk, in.scratchDir = d, r.ScratchDir
		defer func() { _ = d.Raw.Close() }()
		return s.writeAll(ctx, fromDisk, in, reporter)
	})
}

// raw returns the disk as one file, which the first call may have to write.
func (in input) raw(ctx context.Context) (*os.File, error) {
	if in.disk.Raw != nil {
		return in.disk.Raw, nil
	}
	file, err := os.CreateTemp(in.scratchDir, "raw")
	if err != nil {
		return nil, err
	}
	in.disk.Raw = file
	return file, errors.Join(os.Remove(file.Name()), in.disk.WriteRaw(ctx, file, nil))
}
