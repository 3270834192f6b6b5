package ingotcli

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/builder"
	"github.com/ingot/ingot/cmd/internal/console"
	"github.com/ingot/ingot/cmd/internal/dibcli"
)

func planCommand() *cli.Command {
	buildFlags, buildOptions := dibcli.BuildFlags()
	return &cli.Command{
		Name:      "plan",
		Usage:     "show what disk-image-create would do, without doing it",
		ArgsUsage: "ELEMENT...",
		Description: "Says why each element is in the build, and lists the hooks in order, the packages and the\n" +
			"disk layout. It takes the options and variables of disk-image-create, and runs no hook.",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "format", Value: "text", Usage: "print as `FORMAT`: text, json, dot (Graphviz) or mermaid"},
			&cli.BoolFlag{Name: "json", Usage: "short for --format json"},
			&cli.BoolFlag{Name: "why", Usage: "say instead which steps would come from the cache, and why the others would run"},
			&cli.BoolFlag{Name: "ramdisk", Usage: "plan as ramdisk-image-create"},
		}, buildFlags...),
		Action: func(c *cli.Context) error {
			options := buildOptions(c)
			options.Ramdisk = c.Bool("ramdisk")
			write := builder.WritePlan
			if c.Bool("why") {
				write = builder.WriteForecast
			}
			warnings, err := write(c.App.Writer, options, planFormat(c))
			for _, warning := range warnings {
				fmt.Fprintln(c.App.ErrWriter, "WARNING:", warning)
			}
			if err != nil {
				fmt.Fprintln(c.App.ErrWriter, console.Describe(err))
				return cli.Exit("", exitFailure)
			}
			return nil
		},
	}
}

func planFormat(c *cli.Context) string {
	format := strings.ToLower(c.String("format"))
	switch {
	case c.Bool("json"):
		return "json"
	case format == "graphviz":
		return "dot"
	}
	return format
}
