package ingotcli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cloud"
	"github.com/ingot/ingot/cmd/internal/console"
	"github.com/ingot/ingot/internal/text/textfile"
)

func uploadCommand() *cli.Command {
	return &cli.Command{
		Name:      "upload",
		Usage:     "send an image to Glance, and print its id",
		ArgsUsage: "FILE",
		Description: "The format comes from the file's bytes, and the properties from the build's record.\n" +
			"The same bytes under the same name make no second image, and a failure leaves none.",
		Action: upload,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "name", Usage: "the image's `NAME` in Glance (required)"},
			&cli.StringFlag{Name: "visibility", Usage: "`KIND`: private, shared, community or public"},
			&cli.StringSliceFlag{Name: "property", Usage: "set `KEY=VALUE`; KEY= leaves out one from the record"},
			&cli.StringSliceFlag{Name: "tag", Usage: "add a `TAG`"},
			&cli.IntFlag{Name: "min-disk", DefaultText: "from the record", Usage: "the smallest disk, in `GIB`"},
			&cli.IntFlag{Name: "min-ram", Usage: "the least memory, in `MIB`"},
			&cli.StringFlag{Name: "kernel", TakesFile: true, Usage: "upload and link the kernel in `FILE`"},
			&cli.StringFlag{Name: "ramdisk", TakesFile: true, Usage: "upload and link the ramdisk in `FILE`"},
			&cli.BoolFlag{Name: "import", Usage: "use the import workflow (glance-direct)"},
			&cli.BoolFlag{Name: "replace", Usage: "delete older images of this name once the new one is active"},
			&cli.IntFlag{Name: "keep", DefaultText: "all", Usage: "keep the newest `N` images of this name, and hide the others"},
			&cli.BoolFlag{Name: "delete-older", Usage: "delete the images that --keep would hide"},
			&cli.StringSliceFlag{Name: "store", Usage: "put the image in Glance's store `ID`; several need --import"},
			&cli.StringFlag{Name: "sign-key-path", TakesFile: true, Usage: "sign with the private key in `FILE`"},
			&cli.StringFlag{Name: "sign-cert-id", Usage: "the `UUID` of that key's certificate in the cloud's key manager"},
			&cli.IntFlag{Name: "attempts", Value: 5, Usage: "try each step `N` times"},
			&cli.BoolFlag{Name: "json", Usage: "print the result as JSON"},
			cloudFlag(),
		},
	}
}

func upload(c *cli.Context) error {
	options, err := uploadOptions(c)
	if err != nil {
		return usageError(c, err)
	}
	meter := console.NewMeter(c.App.ErrWriter)
	defer meter.Close()
	options.Progress = meter.Progress
	options.Notice = func(line string) { meter.Println("ingot: " + line) }
	result, err := cloud.Upload(c.Context, c.String("os-cloud"), options)
	if result == nil {
		return err
	}
	for _, line := range uploadSummary(result, options.Keep > 0) {
		options.Notice(line)
	}
	if c.Bool("json") {
		return errors.Join(err, json.NewEncoder(c.App.Writer).Encode(result))
	}
	fmt.Fprintln(c.App.Writer, result.ID)
	return err
}

func uploadOptions(c *cli.Context) (cloud.UploadOptions, error) {
	options := cloud.UploadOptions{
		File: c.Args().First(), Name: c.String("name"), Kernel: c.String("kernel"), Ramdisk: c.String("ramdisk"),
		Visibility: strings.ToLower(c.String("visibility")), Properties: map[string]string{}, Tags: c.StringSlice("tag"),
		MinDiskGiB: c.Int("min-disk"), MinRAMMiB: c.Int("min-ram"),
		Import: c.Bool("import"), Replace: c.Bool("replace"), Attempts: c.Int("attempts"),
		Keep: c.Int("keep"), DeleteOlder: c.Bool("delete-older"), Stores: textfile.Items(c.StringSlice("store")...),
		SigningKey: c.String("sign-key-path"), CertificateID: strings.TrimSpace(c.String("sign-cert-id")),
	}
	if c.IsSet("keep") && options.Keep == 0 {
		return options, errors.New("--keep counts the new image, so it must be at least 1")
	}
	if c.NArg() != 1 {
		return options, errors.New("name one file")
	}
	for _, property := range c.StringSlice("property") {
		name, value, found := strings.Cut(property, "=")
		if name = strings.TrimSpace(name); !found || name == "" {
			return options, fmt.Errorf("--property %q must have the form KEY=VALUE", property)
		}
		options.Properties[name] = value
	}
	return options, options.Check()
}

func uploadSummary(r *cloud.UploadResult, keeping bool) []string {
	lines := []string{fmt.Sprintf("%s is in Glance already, with the same bytes", r.Name)}
	if r.Created {
		lines[0] = fmt.Sprintf("%s is active (%s, %d MiB)", r.Name, r.DiskFormat, (r.Size+1<<20-1)>>20)
	}
	if len(r.Deleted) > 0 {
		lines = append(lines, "deleted the older "+strings.Join(r.Deleted, " "))
	}
	if len(r.Hidden) > 0 {
		lines = append(lines, "hid the older "+strings.Join(r.Hidden, " "))
	}
	if len(r.Older) > 0 && !keeping {
		lines = append(lines, "other images have this name too, and --replace would delete them: "+strings.Join(r.Older, " "))
	}
	return lines
}
