package ingotcli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/outdated"
	"github.com/ingot/ingot/cmd/internal/survey"
)

func outdatedCommand() *cli.Command {
	return &cli.Command{
		Name:      "outdated",
		Usage:     "show which of an image's packages have updates",
		ArgsUsage: "NAME",
		Description: "NAME is that of a build, or any image's file. The repositories that the image names are asked.\n" +
			"The exit status is 0 if there is no update, 1 if there is one, and 2 on trouble.",
		Flags: []cli.Flag{&cli.BoolFlag{Name: "json", Usage: "print the updates as JSON"}},
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 {
				return usageError(c, errors.New("name one build or image"))
			}
			report, err := checkUpdates(c, c.Args().First())
			if err == nil {
				err = printUpdates(c.App.Writer, report, c.Bool("json"))
			}
			if err != nil {
				return cli.Exit(err, exitTrouble)
			}
			for _, failure := range report.Failures {
				fmt.Fprintf(c.App.ErrWriter, "ingot: %s cannot be asked: %s\n", failure.Repository, failure.Error)
			}
			switch {
			case len(report.Failures) > 0:
				return cli.Exit("", exitTrouble)
			case len(report.Updates) > 0:
				return cli.Exit("", exitDifferent)
			}
			return nil
		},
	}
}

func checkUpdates(c *cli.Context, name string) (*outdated.Report, error) {
	build, err := survey.FindBuild(name, warner(c))
	if err != nil {
		return nil, err
	}
	defer build.Close()
	img, err := build.Image()
	if err != nil {
		return nil, err
	}
	database, err := img.Database()
	if err != nil {
		return nil, err
	}
	image := outdated.Image{Files: img, Manager: database.Manager, Packages: database.Packages, Env: map[string]string{}}
	for _, entry := range os.Environ() {
		variable, value, _ := strings.Cut(entry, "=")
		image.Env[variable] = value
	}
	report, err := outdated.Check(c.Context, image)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return report, nil
}

func printUpdates(w io.Writer, report *outdated.Report, asJSON bool) error {
	if asJSON {
		return writeJSON(w, report)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, u := range report.Updates {
		fmt.Fprintf(table, "%s (%s)\t%s\t-> %s\t%s\n", u.Name, u.Arch, u.Installed, u.Available, u.Repository)
	}
	if len(report.Updates)+len(report.Failures) == 0 {
		fmt.Fprintln(table, "Every package is up to date.")
	}
	return table.Flush()
}
