package dibcli

import (
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/builder"
)

// CustomizeFlags lends disk-image-create to a command whose first argument is
// the image to change, and whose others are elements.
func CustomizeFlags() ([]cli.Flag, cli.ActionFunc) {
	r := &request{Options: builder.Options{Args: os.Args[1:], Env: os.Environ()}}
	return r.flags(), func(c *cli.Context) error {
		ctx, stop := untilSignal()
		defer stop()
		r.read(c)
		r.ExistingImage, r.Elements = c.Args().First(), c.Args().Tail()
		err := r.build(ctx)
		if status, shown := errors.AsType[exitStatus](err); shown {
			return cli.Exit("", int(status))
		}
		return err
	}
}
