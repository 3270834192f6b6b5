package ingotcli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/dibcli"
)

func customizeCommand() *cli.Command {
	flags, build := dibcli.CustomizeFlags()
	return &cli.Command{
		Name:      "customize",
		Aliases:   []string{"customise"},
		Usage:     "run elements on an existing image, and write a new one",
		ArgsUsage: "IMAGE [ELEMENT...]",
		Description: "It takes the options and variables of disk-image-create. The new image keeps the layout, labels,\n" +
			"UUIDs, fstab and boot loader, unless you name vm or a block-device-* element.",
		Flags: flags,
		Action: func(c *cli.Context) error {
			if c.Args().First() == "" {
				return usageError(c, errors.New("name the image to change, and then the elements to run on it"))
			}
			return build(c)
		},
	}
}
