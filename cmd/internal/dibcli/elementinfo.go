package dibcli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/elementfile/elementvars"
	"github.com/ingot/ingot/internal/text/shellquote"
)

func elementInfo([]string) *cli.App {
	return &cli.App{
		Name: "element-info", Usage: "list elements with all that they depend on",
		UsageText: "element-info [--env] ELEMENT...",
		Flags: []cli.Flag{&cli.BoolFlag{
			Name: "env", Aliases: []string{"e"}, DisableDefaultText: true,
			Usage: "print shell code that defines IMAGE_ELEMENT, IMAGE_ELEMENT_YAML and get_image_element_array",
		}},
		Action: showElements,
	}
}

func showElements(c *cli.Context) error {
	names := strings.Fields(strings.Join(c.Args().Slice(), " "))
	if len(names) == 0 {
		return errors.New("no element is named; see element-info --help")
	}
	catalog, err := elements.Open(os.Getenv("ELEMENTS_PATH"))
	if err != nil {
		return err
	}
	set, err := catalog.Expand(names)
	if err != nil {
		return err
	}
	var libraryDir string
	if c.Bool("env") {
		if libraryDir, err = extractedLibrary(); err != nil {
			return fmt.Errorf("unpack the built-in elements: %w", err)
		}
	}
	var folders []elementvars.Element
	for _, element := range set {
		folders = append(folders, elementvars.Element{Name: element.Name, Dir: element.Dir})
	}
	described, err := elementvars.Describe(folders, libraryDir)
	if err != nil {
		return err
	}
	if !c.Bool("env") {
		_, err = fmt.Fprintln(c.App.Writer, described.Names)
		return err
	}
	_, err = fmt.Fprintf(c.App.Writer, "export IMAGE_ELEMENT=%s\nexport IMAGE_ELEMENT_YAML=%s\n"+
		"function get_image_element_array {\n  %s\n};\nexport -f get_image_element_array;\n",
		shellquote.Quote(described.Names), shellquote.Quote(described.YAML), described.ArrayFunction)
	return err
}

// extractedLibrary returns a lasting copy of this binary's built-in elements,
// since the paths that --env prints are used after it has exited.
func extractedLibrary() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	binary, err := os.Stat("/proc/self/exe")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "ingot", fmt.Sprintf("library-%x-%x", binary.Size(), binary.ModTime().UnixNano()))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), ".library")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	if err := elements.ExtractLibrary(staging); err != nil {
		return "", err
	}
	// Losing the race to another run leaves the same files in place.
	if err := os.Rename(staging, dir); err != nil && !os.IsExist(err) {
		return "", err
	}
	return dir, nil
}
