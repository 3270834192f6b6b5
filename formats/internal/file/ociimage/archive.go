package ociimage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/containers/image/v5/docker/archive"
	"github.com/containers/image/v5/oci/layout"
	"github.com/containers/image/v5/types"

	"github.com/ingot/ingot/formats/internal/file/tarball"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/host/hosttool"
)

// Archive writes the image to w, as docker save does or as an OCI layout in a tar.
func (i Image) Archive(ctx context.Context, w io.Writer, target Target, t *tree.Tree, progress func(done, total int64)) error {
	p, err := i.pack(ctx, t, i.Flavour == OCI, progress)
	if err != nil {
		return err
	}
	defer p.remove()
	if i.Flavour == OCI {
		return p.writeOCIArchive(ctx, w, target)
	}
	return p.writeDockerArchive(ctx, w, target)
}

func (p *packed) store(ctx context.Context, ref types.ImageReference) error {
	destination, err := ref.NewImageDestination(ctx, &types.SystemContext{BigFilesTemporaryDir: p.scratch})
	if err != nil {
		return err
	}
	if err = p.putBlobs(ctx, destination, func() {}); err == nil {
		err = p.commit(ctx, destination)
	}
	return cmp.Or(err, destination.Close())
}

// writeDockerArchive goes through a pipe, since the library takes only a path.
func (p *packed) writeDockerArchive(ctx context.Context, w io.Writer, target Target) error {
	reader, pipe, err := os.Pipe()
	if err != nil {
		return err
	}
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(w, reader)
		reader.Close()
		copied <- err
	}()
	ref, err := archive.NewReference(fmt.Sprintf("/proc/self/fd/%d", pipe.Fd()), target.name)
	if err == nil {
		err = p.store(ctx, ref)
	}
	pipe.Close()
	return cmp.Or(<-copied, err)
}

// writeOCIArchive packs the layout itself, since the library's archive holds
// the time and umask of the build.
func (p *packed) writeOCIArchive(ctx context.Context, w io.Writer, target Target) error {
	if err := os.Mkdir(p.scratch+"/layout", 0o700); err != nil {
		return err
	}
	dir, err := os.Open(p.scratch + "/layout")
	if err != nil {
		return err
	}
	defer dir.Close()
	// The library refuses a colon in the path, which the work folder may have.
	ref, err := layout.NewReference(fmt.Sprintf("/proc/self/fd/%d", dir.Fd()), target.String())
	if err != nil {
		return err
	}
	if err := p.store(ctx, ref); err != nil {
		return err
	}
	files, err := tree.Scan(dir.Name())
	if err != nil {
		return err
	}
	for i, e := range files.Entries {
		files.Entries[i] = tree.Entry{Path: e.Path, Type: e.Type, Size: e.Size, Mode: 0o644, ModTime: time.Unix(0, 0)}
		if e.Type == tree.Directory {
			files.Entries[i].Mode = 0o755
		}
	}
	return tarball.Write(ctx, w, files, tarball.Options{BareNames: true})
}

// RequireEngine reports whether the docker command is missing.
func RequireEngine(purpose string) error { return hosttool.Require("docker", "docker.io", purpose) }

// Load gives the image to the local engine. The docker command finds it,
// whatever context or socket it is set up with.
func (i Image) Load(ctx context.Context, target Target, t *tree.Tree, progress func(done, total int64)) error {
	_, err := hosttool.Feed(ctx, exec.CommandContext(ctx, "docker", "load"), func(w io.Writer) error {
		return i.Archive(ctx, w, target, t, progress)
	})
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
		return fmt.Errorf("%w; check that `docker info` works without sudo, or leave out --docker-target to get an archive", err)
	}
	return err
}
