package ingotcli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/survey"
)

const anyImage = "IMAGE is any qcow2, raw, squashfs, tar or OCI image. A disk is mounted as its own fstab says."

// interruptible ends a command that only reads as soon as it is interrupted.
func interruptible(action cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		done := make(chan error, 1)
		go func() { done <- action(c) }()
		select {
		case err := <-done:
			return err
		case <-c.Done():
			return cli.Exit(context.Cause(c.Context), exitTrouble)
		}
	}
}

func warner(c *cli.Context) func(string) {
	return func(message string) { fmt.Fprintln(c.App.ErrWriter, "ingot: warning:", message) }
}

// withImage opens the image that the first argument names.
func withImage(act func(*cli.Context, survey.Image) error) cli.ActionFunc {
	return interruptible(func(c *cli.Context) error {
		if !c.Args().Present() {
			return usageError(c, errors.New("name an image"))
		}
		img, err := survey.Open(c.Args().First(), warner(c))
		if err != nil {
			return err
		}
		defer img.Close()
		return act(c, img)
	})
}

// eachPath goes on after a path that fails, as ls and cat do. act gets the
// name that io/fs has for the path.
func eachPath(c *cli.Context, img survey.Image, paths []string, act func(name, typed string) error) (failed error) {
	for _, typed := range paths {
		dir, base := path.Split(typed)
		// Cleaning would take ".." after a link for the link's own parent.
		real, err := img.RealPath(dir)
		if err == nil {
			err = act(survey.Name(path.Join(real, base)), typed)
		}
		if file, ok := errors.AsType[*fs.PathError](err); ok && file.Op != "write" {
			err = file.Err
		}
		if err != nil {
			fmt.Fprintf(c.App.ErrWriter, "ingot: %s: %s: %v\n", img.Path, typed, err)
			failed = cli.Exit("", exitFailure)
		}
	}
	return failed
}
