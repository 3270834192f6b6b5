package ingotcli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/survey"
)

func duCommand() *cli.Command {
	return &cli.Command{
		Name:        "du",
		Usage:       "show what takes the space in an image",
		ArgsUsage:   "IMAGE [PATH]",
		Description: anyImage + "\nThe lengths of the regular files are added up, and a file with several names counts once.",
		Action:      interruptible(du),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "by", Value: string(survey.ByDirectory), Usage: "add up by `GROUP`: directory, package, or element (needs the build's record)"},
			&cli.IntFlag{Name: "depth", Value: 1, Usage: "tell directories apart down to `N` levels below PATH"},
			&cli.BoolFlag{Name: "json", Usage: "print the groups as JSON"},
		},
	}
}

func du(c *cli.Context) error {
	options := survey.UsageOptions{By: survey.Grouping(strings.ToLower(c.String("by"))), Below: path.Join("/", c.Args().Get(1)), Depth: c.Int("depth")}
	switch {
	case c.NArg() != 1 && c.NArg() != 2:
		return usageError(c, errors.New("name an image, and at most one directory in it"))
	case !slices.Contains(survey.Groupings, options.By):
		return usageError(c, fmt.Errorf("--by takes directory, package or element, not %q", options.By))
	case options.Depth < 0:
		return usageError(c, errors.New("--depth cannot be negative"))
	}
	build, err := survey.FindBuild(c.Args().First(), warner(c))
	if err != nil {
		return err
	}
	defer build.Close()
	groups, err := build.Usage(options)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return writeJSON(c.App.Writer, groups)
	}
	return printUsage(c.App.Writer, groups, options.By)
}

func printUsage(w io.Writer, groups []survey.Usage, by survey.Grouping) error {
	total := survey.Usage{Name: "total"}
	for _, g := range groups {
		total.Bytes, total.Files = total.Bytes+g.Bytes, total.Files+g.Files
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%9s %7s  %s\n", "SIZE", "FILES", strings.ToUpper(string(by)))
	for _, g := range append(groups, total) {
		fmt.Fprintf(out, "%9s %7d  %s\n", humanize.IBytes(uint64(g.Bytes)), g.Files, cmp.Or(g.Name, "(no "+string(by)+")"))
	}
	return out.Flush()
}
