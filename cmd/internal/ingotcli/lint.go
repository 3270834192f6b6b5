package ingotcli

import (
	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/dibcli"
)

func lintCommand() *cli.Command {
	return &cli.Command{
		Name:        "lint",
		Usage:       "find mistakes in elements",
		ArgsUsage:   "[NAME|PATH]...",
		Description: "With nothing named, it checks the current folder, or else ELEMENTS_PATH.\n" + dibcli.LintDescription,
		Flags:       dibcli.LintFlags(),
		Action: func(c *cli.Context) error {
			return dibcli.Lint(c, c.Args().Slice())
		},
	}
}
