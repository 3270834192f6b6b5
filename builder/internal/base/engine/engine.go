// Package engine gets an image from podman, buildah or docker.
//
// An engine needs the caller's own namespaces, storage and subordinate ids, so
// it cannot run in the sandbox. The build's parent process listens on a socket
// in the work folder, which the image never sees. A host-side hook sends one
// [Request] and gets back the engine's log and the image as a docker-archive.
package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Request says which image to get.
type Request struct {
	// Program is the engine's path. It takes docker's arguments, unless its
	// name is buildah.
	Program string
	AsRoot  bool
	Arch    string
	// Image is one to take from the engine's store, or to pull.
	Image string
	// Without Image, Containerfile is the text to build.
	Containerfile []byte
	Context       string
	BuildOptions  []string
}

// session is one request being answered, outside the sandbox.
type session struct {
	Request
	env          []string
	scratch      string
	log, archive io.Writer
}

func (s *session) isBuildah() bool { return filepath.Base(s.Program) == "buildah" }

func (s *session) export(ctx context.Context) error {
	if s.Image != "" {
		if err := s.pullIfMissing(ctx); err != nil {
			return err
		}
		return s.save(ctx, s.Image)
	}
	tag := "localhost/ingot-" + strings.ToLower(rand.Text())
	if err := s.build(ctx, tag); err != nil {
		return err
	}
	return errors.Join(s.save(ctx, tag), s.run(context.WithoutCancel(ctx), io.Discard, "rmi", tag))
}

func (s *session) pullIfMissing(ctx context.Context) error {
	quiet := *s
	quiet.log = io.Discard
	if quiet.run(ctx, io.Discard, "inspect", "--type", "image", s.Image) == nil {
		return nil
	}
	return s.run(ctx, s.log, "pull", "--platform", "linux/"+s.Arch, s.Image)
}

func (s *session) build(ctx context.Context, tag string) error {
	// The element's own file may be where only the sandbox sees it.
	file := filepath.Join(s.scratch, "Containerfile")
	if err := os.WriteFile(file, s.Containerfile, 0o600); err != nil {
		return err
	}
	args := []string{"build", "--platform", "linux/" + s.Arch, "--tag", tag, "--file", file}
	return s.run(ctx, s.log, slices.Concat(args, s.BuildOptions, []string{s.Context})...)
}

func (s *session) save(ctx context.Context, image string) error {
	if s.isBuildah() {
		return s.run(ctx, s.archive, "push", "--quiet", image, "docker-archive:/dev/stdout")
	}
	return s.run(ctx, s.archive, "save", image)
}

func (s *session) run(ctx context.Context, stdout io.Writer, args ...string) error {
	const timeToTidy = 10 * time.Second
	line := append([]string{s.Program}, args...)
	if s.AsRoot && os.Geteuid() != 0 {
		line = append([]string{"sudo", "--non-interactive"}, line...)
	}
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = s.env, stdout, s.log
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, timeToTidy
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s %s: %w", filepath.Base(s.Program), args[0], err)
	}
	return nil
}
