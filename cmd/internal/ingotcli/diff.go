package ingotcli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/survey"
	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

// The exit statuses of diff(1).
const (
	exitDifferent = 1
	exitTrouble   = 2
)

func diffCommand() *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "show which packages and files differ between two images",
		ArgsUsage: "OLD NEW",
		Description: "Each is any qcow2, raw, squashfs, tar or OCI image, or a build's NAME or its folder NAME.d.\n" +
			"The exit status is 0 if nothing differs, 1 if something does, and 2 on trouble.",
		Action: interruptible(diff),
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "json", Usage: "print the differences as JSON"},
			&cli.BoolFlag{Name: "times", Usage: "also compare modification times"},
			&cli.BoolFlag{Name: "unified", Aliases: []string{"u"}, Usage: "also show the lines that differ in text files"},
		},
	}
}

func diff(c *cli.Context) (err error) {
	if c.NArg() != 2 {
		return usageError(c, errors.New("name two images or builds"))
	}
	var builds [2]*survey.Build
	for i := range builds {
		if builds[i], err = survey.FindBuild(c.Args().Get(i), warner(c)); err != nil {
			return cli.Exit(err, exitTrouble)
		}
		defer builds[i].Close()
	}
	d, err := survey.Diff(builds, survey.DiffOptions{Times: c.Bool("times"), Lines: c.Bool("unified")})
	if err != nil {
		return cli.Exit(err, exitTrouble)
	}
	if d.Packages == nil && len(d.Files) > 0 {
		fmt.Fprintln(c.App.ErrWriter, "ingot: only files are compared, since the packages of a build are unknown")
	}
	if c.Bool("json") {
		err = writeJSON(c.App.Writer, d)
	} else {
		err = printDifference(c.App.Writer, d)
	}
	if err != nil {
		return cli.Exit(err, exitTrouble)
	}
	if len(d.Packages)+len(d.Files) > 0 {
		return cli.Exit("", exitDifferent)
	}
	return nil
}

var changeSigns = map[inventory.Change]string{inventory.Added: "+", inventory.Removed: "-", inventory.Changed: "~"}

func printDifference(w io.Writer, d *survey.Difference) error {
	out := bufio.NewWriter(w)
	if len(d.Packages) > 0 {
		fmt.Fprintf(out, "Packages (%d):\n", len(d.Packages))
	}
	for _, p := range d.Packages {
		versions := cmp.Or(p.Old, p.New)
		if p.Change == inventory.Changed {
			versions += " -> " + p.New
		}
		fmt.Fprintf(out, "  %s %s (%s) %s\n", changeSigns[p.Change], p.Name, p.Arch, versions)
	}
	byPackage := map[string][]survey.FileChange{}
	for _, f := range d.Files {
		byPackage[f.Package] = append(byPackage[f.Package], f)
	}
	for _, name := range slices.Sorted(maps.Keys(byPackage)) {
		heading := "Files"
		if name != "" || len(byPackage) > 1 {
			heading += " of " + cmp.Or(name, "no package")
		}
		fmt.Fprintf(out, "%s (%d):\n", heading, len(byPackage[name]))
		printFileChanges(out, byPackage[name])
	}
	return out.Flush()
}

func printFileChanges(out io.Writer, files []survey.FileChange) {
	for _, f := range files {
		fmt.Fprintf(out, "  %s %s", changeSigns[f.Change], f.Path)
		if f.Change == inventory.Changed {
			fmt.Fprintf(out, " (%s)", strings.Join(f.Aspects, ", "))
		}
		fmt.Fprintln(out)
		for line := range strings.Lines(f.Lines) {
			fmt.Fprint(out, "      ", line)
		}
	}
}
