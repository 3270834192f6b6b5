package ingotcli

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/authoring/schema"
	"github.com/ingot/ingot/cmd/internal/dibcli"
)

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name:      "schema",
		Usage:     "print a JSON Schema, for editors to check files with",
		ArgsUsage: strings.Join(schema.Names(), "|"),
		Description: "images is for the lists of diskimage-builder, layout for block-device-*.yaml, and the\n" +
			"others for an element's files of those names.",
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 {
				return usageError(c, errors.New("name one of "+strings.Join(schema.Names(), ", ")))
			}
			text, err := schema.Text(c.Args().First(), dibcli.ListOptions())
			if err != nil {
				return usageError(c, err)
			}
			_, err = c.App.Writer.Write(text)
			return err
		},
	}
}
