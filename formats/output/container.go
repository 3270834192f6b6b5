package output

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/ingot/ingot/formats/internal/file/ociimage"
)

func planDocker(r *request) (writer, error) {
	image, target, err := r.containerImage(ociimage.Docker)
	if err != nil || target.Place != ociimage.Engine {
		return containerWriter(image, target), err
	}
	if err := ociimage.RequireEngine("--docker-target " + target.String()); err != nil {
		return writer{}, fmt.Errorf("%w; or leave the option out to get an archive, or push with docker://HOST/REPO:TAG", err)
	}
	return writer{
		destination: target.String() + " in docker",
		send: func(ctx context.Context, in input) (func() error, error) {
			return func() error { return nil }, image.Load(ctx, target, in.tree, in.progress)
		},
	}, nil
}

func planOCI(r *request) (writer, error) {
	image, target, err := r.containerImage(ociimage.OCI)
	if err == nil && target.Place == ociimage.Registry && r.wants("docker") {
		err = errors.New("-t docker and -t oci would replace each other at --docker-target; choose one")
	}
	return containerWriter(image, target), err
}

func (r *request) containerImage(flavour ociimage.Flavour) (ociimage.Image, ociimage.Target, error) {
	platform, archErr := ociimage.Platform(r.Arch)
	target, targetErr := ociimage.ParseTarget(r.DockerTarget, r.Name)
	if targetErr != nil {
		targetErr = fmt.Errorf("--docker-target: %w", targetErr)
	}
	image := ociimage.Image{Flavour: flavour, Platform: platform, Created: r.Time, WorkDir: r.WorkDir}
	return image, target, errors.Join(archErr, targetErr)
}

func containerWriter(image ociimage.Image, target ociimage.Target) writer {
	if target.Place == ociimage.Registry {
		return writer{destination: target.String(), send: func(ctx context.Context, in input) (func() error, error) {
			return image.Push(ctx, target, in.tree, in.progress)
		}}
	}
	return writer{stream: func(ctx context.Context, w io.Writer, in input) error {
		return image.Archive(ctx, w, target, in.tree, in.progress)
	}}
}
