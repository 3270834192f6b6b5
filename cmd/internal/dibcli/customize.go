package dibcli

import (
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
		return r.build(ctx)
	}
}
