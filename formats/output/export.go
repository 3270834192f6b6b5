package output

import (
	"context"
	"io"
	"os"

	"github.com/ingot/ingot/formats/internal/file/squashfs"
	"github.com/ingot/ingot/formats/internal/file/tarball"
)

func writeTar(ctx context.Context, w io.Writer, in input) error {
	return tarball.Write(ctx, w, in.tree, tarball.Options{Progress: in.progress})
}

func planTar(*request) (writer, error) { return writer{stream: writeTar}, nil }

func planTgz(*request) (writer, error) {
	return writer{stream: func(ctx context.Context, w io.Writer, in input) error {
		return tarball.Gzip(w, func(w io.Writer) error { return writeTar(ctx, w, in) })
	}}, nil
}

func planSquashfs(r *request) (writer, error) {
	return writer{fill: func(ctx context.Context, file *os.File, in input) error {
		return squashfs.Write(ctx, file, in.tree, squashfs.Options{Created: r.Time, Log: in.log, Progress: in.progress})
	}}, squashfs.Require()
}
