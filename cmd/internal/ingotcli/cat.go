package ingotcli

import (
	"errors"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/survey"
)

func catCommand() *cli.Command {
	return &cli.Command{
		Name:        "cat",
		Usage:       "print files of an image",
		ArgsUsage:   "IMAGE PATH...",
		Description: anyImage,
		Action:      withImage(cat),
	}
}

func cat(c *cli.Context, img survey.Image) error {
	if c.NArg() < 2 {
		return usageError(c, errors.New("name a file in the image, such as /etc/os-release"))
	}
	// Compressed extents are decoded once for each read, so reads are large.
	buffer := make([]byte, 1<<20)
	return eachPath(c, img, c.Args().Tail(), func(name, _ string) error {
		file, err := img.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.CopyBuffer(struct{ io.Writer }{c.App.Writer}, file, buffer)
		return err
	})
}
