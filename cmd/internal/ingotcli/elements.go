package ingotcli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/authoring/readme"
	"github.com/ingot/ingot/cmd/internal/authoring/target"
	"github.com/ingot/ingot/elements"
)

func elementsCommand() *cli.Command {
	asJSON := func() cli.Flag { return &cli.BoolFlag{Name: "json", Usage: "print as JSON"} }
	return &cli.Command{
		Name:        "elements",
		Usage:       "list and search the elements, or show one",
		Description: "The elements are those on ELEMENTS_PATH, which are marked with *, and the built-in ones.",
		Action:      listElements,
		Flags:       []cli.Flag{asJSON()},
		Subcommands: []*cli.Command{
			{Name: "list", Usage: "list every element", Action: listElements, Flags: []cli.Flag{asJSON()}},
			{
				Name: "search", Usage: "list the elements whose name, README or variables have every word",
				ArgsUsage: "WORD...", Action: listElements, Flags: []cli.Flag{asJSON()},
			},
			{
				Name: "show", Usage: "show an element's README, dependencies and variables",
				ArgsUsage: "NAME|PATH", Action: showElement,
				Flags: []cli.Flag{asJSON(), &cli.BoolFlag{Name: "variables", Usage: "show only the variables"}},
			},
		},
	}
}

// wantsJSON takes the option before or after a subcommand's name.
func wantsJSON(c *cli.Context) bool { return c.Bool("json") || c.Lineage()[1].Bool("json") }

func listElements(c *cli.Context) error {
	words := strings.Fields(strings.Join(c.Args().Slice(), " "))
	if c.Command.Name == "search" && len(words) == 0 {
		return usageError(c, errors.New("give a word to search for"))
	}
	catalog, err := elements.Open(os.Getenv("ELEMENTS_PATH"))
	if err != nil {
		return err
	}
	var pages []readme.Page
	for _, name := range catalog.Names() {
		element, err := catalog.Lookup(name)
		if err != nil {
			fmt.Fprintln(c.App.ErrWriter, "WARNING:", err)
		}
		pages = append(pages, readme.Read(element))
	}
	pages = readme.Search(pages, words)
	if wantsJSON(c) {
		return writeJSON(c.App.Writer, append([]readme.Page{}, pages...))
	}
	if len(pages) == 0 {
		return fmt.Errorf("no element matches %q", strings.Join(words, " "))
	}
	table := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
	for _, page := range pages {
		if page.Dir != "" {
			page.Name += " *"
		}
		fmt.Fprintf(table, "%s\t%s\n", page.Name, page.Summary)
	}
	return table.Flush()
}

func showElement(c *cli.Context) error {
	if c.NArg() != 1 {
		return usageError(c, errors.New("name one element"))
	}
	found, err := target.Find(c.Args().Slice(), os.Getenv("ELEMENTS_PATH"))
	if err != nil {
		return err
	}
	if len(found) != 1 {
		return fmt.Errorf("%s holds %d elements; name one", c.Args().First(), len(found))
	}
	page := readme.Read(found[0].Element)
	switch {
	case wantsJSON(c) && c.Bool("variables"):
		return writeJSON(c.App.Writer, page.Variables)
	case wantsJSON(c):
		return writeJSON(c.App.Writer, page)
	case !c.Bool("variables"):
		list := func(names []string) string { return cmp.Or(strings.Join(names, ", "), "nothing") }
		fmt.Fprintf(c.App.Writer, "%s\n\nFrom:     %s\nNeeds:    %s\nProvides: %s\n",
			cmp.Or(strings.TrimSpace(page.Readme), page.Name+" has no README."), found[0].Path(""), list(page.Deps), list(page.Provides))
		if len(page.Variables) > 0 {
			fmt.Fprintln(c.App.Writer)
		}
	}
	table := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
	for i, v := range page.Variables {
		if i == 0 {
			fmt.Fprintln(table, "VARIABLE\tDEFAULT\tMEANING")
		}
		if v.File != readme.InReadme {
			v.Meaning = "(read in " + v.File + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", v.Name, v.Default, v.Meaning)
	}
	return table.Flush()
}
