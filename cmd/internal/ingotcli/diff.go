package ingotcli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/ingot/ingot/internal/buildrecord"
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
		Usage:     "show which packages and files differ between two builds",
		ArgsUsage: "OLD NEW",
		Description: "Each build is named by its NAME, its folder NAME.d, an output beside that folder, or a tar file.\n" +
			"The exit status is 0 if nothing differs, 1 if something does, and 2 on trouble.",
		Action: diff,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "json", Usage: "print the differences as JSON"},
			&cli.BoolFlag{Name: "times", Usage: "also compare modification times"},
		},
	}
}

type difference struct {
	// Packages is null if those of either build are unknown.
	Packages []inventory.PackageChange `json:"packages"`
	Files    []inventory.FileChange    `json:"files"`
}

func diff(c *cli.Context) error {
	if c.NArg() != 2 {
		return usageError(c, errors.New("name two builds"))
	}
	var builds [2]*inventory.Contents
	var group errgroup.Group
	for i := range builds {
		group.Go(func() (err error) {
			builds[i], err = buildrecord.Open(c.Context, c.Args().Get(i))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return cli.Exit(err, exitTrouble)
	}
	d := difference{Files: inventory.CompareFiles(builds[0].Files, builds[1].Files, c.Bool("times"))}
	if builds[0].Packages != nil && builds[1].Packages != nil {
		d.Packages = inventory.ComparePackages(builds[0].Packages, builds[1].Packages)
	} else if len(d.Files) > 0 {
		fmt.Fprintln(c.App.ErrWriter, "ingot: only files are compared, since the packages of a build are unknown")
	}
	if err := d.print(c.App.Writer, c.Bool("json")); err != nil {
		return cli.Exit(err, exitTrouble)
	}
	if len(d.Packages)+len(d.Files) > 0 {
		return cli.Exit("", exitDifferent)
	}
	return nil
}

var changeSigns = map[inventory.Change]string{inventory.Added: "+", inventory.Removed: "-", inventory.Changed: "~"}

func (d difference) print(w io.Writer, asJSON bool) error {
	if asJSON {
		return writeJSON(w, d)
	}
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
	if len(d.Files) > 0 {
		fmt.Fprintf(out, "Files (%d):\n", len(d.Files))
	}
	for _, f := range d.Files {
		fmt.Fprintf(out, "  %s %s", changeSigns[f.Change], f.Path)
		if f.Change == inventory.Changed {
			fmt.Fprintf(out, " (%s)", strings.Join(f.Aspects, ", "))
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}
