package ingotcli

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/survey"
	"github.com/ingot/ingot/internal/buildrecord/sbom"
	"github.com/ingot/ingot/internal/version"
)

func sbomCommand() *cli.Command {
	return &cli.Command{
		Name:        "sbom",
		Usage:       "print an image's software bill of materials, as CycloneDX JSON",
		ArgsUsage:   "IMAGE",
		Description: anyImage + "\nIt lists debs, rpms, what pip installed, git checkouts and the downloads of source-repositories.",
		Action:      withImage(printSBOM),
		Flags:       []cli.Flag{&cli.BoolFlag{Name: "json", Usage: "accepted, as by ls and du; an SBOM is always JSON"}},
	}
}

func printSBOM(c *cli.Context, img survey.Image) error {
	if c.NArg() > 1 {
		return usageError(c, errors.New("name one image"))
	}
	info, err := os.Stat(img.Path)
	if err != nil {
		return err
	}
	r, err := img.Describe()
	if err != nil {
		return err
	}
	if len(r.Packages) == 0 {
		warner(c)(img.Path + " has no packages of dpkg or rpm, so a scan of this SBOM says nothing of its system")
	}
	r.Builder = version.String()
	// The file's time makes the result the same each time.
	content, err := sbom.Encode(r, filepath.Base(img.Path), info.ModTime())
	if err == nil {
		_, err = c.App.Writer.Write(content)
	}
	return err
}
