package ingotcli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/authoring/scaffold"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/text/shellquote"
)

func newCommand() *cli.Command {
	return &cli.Command{
		Name:      "new",
		Usage:     "make a working element with a test",
		ArgsUsage: "NAME|PATH",
		Description: "A NAME is made in the first folder of ELEMENTS_PATH, or in the current folder if that is on\n" +
			"ELEMENTS_PATH or the variable is unset. A PATH, such as ./NAME, is made where it says.",
		Action: newElement,
	}
}

func newElement(c *cli.Context) error {
	if c.NArg() != 1 || c.Args().First() == "" {
		return usageError(c, errors.New("give one name for the element"))
	}
	searchPath := slices.DeleteFunc(filepath.SplitList(os.Getenv("ELEMENTS_PATH")), func(dir string) bool { return dir == "" })
	dir := c.Args().First()
	if !strings.Contains(dir, "/") && len(searchPath) > 0 && !isAmong(".", searchPath) {
		dir = searchPath[0] + "/" + dir
	}
	var namesake elements.Element
	name := filepath.Base(dir)
	if catalog, err := elements.Open(os.Getenv("ELEMENTS_PATH")); err == nil {
		namesake, _ = catalog.Lookup(name)
	}
	files, err := scaffold.Create(dir)
	if err != nil {
		return err
	}
	if namesake.FS != nil && !isAmong(dir, []string{namesake.Dir}) {
		fmt.Fprintf(c.App.ErrWriter, "WARNING: %s has the same name; a build takes the first on ELEMENTS_PATH\n", namesake.Path(""))
	}
	fmt.Fprintf(c.App.Writer, "Made %s:\n  %s\n\nNext:\n", dir, strings.Join(files, "\n  "))
	if parent, err := filepath.Abs(filepath.Join(dir, "..")); err == nil && !isAmong(parent, searchPath) {
		fmt.Fprintf(c.App.Writer, "  export ELEMENTS_PATH=%s\n", shellquote.Quote(strings.Join(append([]string{parent}, searchPath...), ":")))
	}
	_, err = fmt.Fprintf(c.App.Writer, "  ingot lint %s\n  ingot plan debian-minimal %[1]s\n  ingot test %[1]s\n", name)
	return err
}

func isAmong(dir string, dirs []string) bool {
	wanted, _ := os.Stat(dir)
	return slices.ContainsFunc(dirs, func(other string) bool {
		info, _ := os.Stat(other)
		return os.SameFile(wanted, info)
	})
}
