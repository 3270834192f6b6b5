package dibcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/imagelist"
)

const listDescription = `Each file is a YAML list of images, or has TripleO's disk_images. Entries with one
imagename merge: lists append, maps update, and other values are replaced.

  - imagename: demo
    elements: [debian, vm, block-device-efi]
    environment: {DIB_RELEASE: trixie}

The keys are imagename, elements, environment, ramdisk, clear, arch, types, packages,
debug-trace, uncompressed, skip-base, and the long options of disk-image-create.
Those of its options that are listed below apply to every image.`

// listRequest is the command line of diskimage-builder.
type listRequest struct {
	dryRun, stopOnFailure, noSkip bool
	jobs, shard, outputDir        string
	names                         []string
	// overrides are arguments for every build.
	overrides []string
}

func diskimageBuilder([]string) *cli.App {
	r := &listRequest{}
	shared := sharedFlags()
	return &cli.App{
		Name: "diskimage-builder", Usage: "build the images that YAML files define",
		UsageText: "diskimage-builder [OPTION]... FILE...", Description: listDescription,
		Flags: append(r.flags(), shared...),
		Action: func(c *cli.Context) error {
			r.names, r.overrides = c.StringSlice("image-name"), givenArgs(c, shared)
			return r.run(c.Context, c.Args().Slice())
		},
	}
}

func (r *listRequest) flags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "dry-run", Destination: &r.dryRun, DisableDefaultText: true, Usage: "show the commands and build nothing"},
		&cli.BoolFlag{Name: "stop-on-failure", Destination: &r.stopOnFailure, DisableDefaultText: true, Usage: "start no more builds once one has failed"},
		&cli.StringFlag{Name: "jobs", Aliases: []string{"j"}, Destination: &r.jobs, Usage: "build `N` images at once (default: 1)"},
		&cli.StringFlag{Name: "shard", Destination: &r.shard, Usage: "build one share of the images: `I/N`, where I counts from 0 or from 1"},
		&cli.StringSliceFlag{Name: "image-name", Usage: "build only the image `NAME`"},
		&cli.StringFlag{Name: "output-directory", Destination: &r.outputDir, Usage: "put the outputs in `FOLDER`"},
		&cli.BoolFlag{Name: "no-skip", Destination: &r.noSkip, DisableDefaultText: true, Usage: "build an entry of disk_images even if its output exists"},
	}
}

func (r *listRequest) run(ctx context.Context, files []string) error {
	parallel, err := strconv.Atoi(cmp.Or(r.jobs, "1"))
	if err != nil || parallel < 1 {
		return fmt.Errorf("-j is %q; give the number of images to build at once", r.jobs)
	}
	images, err := r.chooseImages(files)
	if err != nil {
		return err
	}
	var builds []*childBuild
	for _, image := range images {
		if proof, has := image.Proof(r.outputDir); has && !r.noSkip {
			if _, err := os.Stat(proof); err == nil {
				fmt.Fprintf(os.Stderr, "Skipping %s, since %s exists; --no-skip builds it again\n", image.Name, proof)
				continue
			}
		}
		builds = append(builds, &childBuild{Image: image, args: image.Args(r.outputDir, r.overrides)})
	}
	if r.dryRun {
		for _, build := range builds {
			fmt.Fprintln(os.Stderr, build.describe())
		}
		return nil
	}
	if err := os.MkdirAll(cmp.Or(r.outputDir, "."), 0o777); err != nil {
		return fmt.Errorf("make the output directory: %w; choose another with --output-directory", err)
	}
	return runBuilds(ctx, builds, parallel, r.stopOnFailure)
}

func (r *listRequest) chooseImages(files []string) ([]*imagelist.Image, error) {
	if len(files) == 0 {
		return nil, errors.New("no file is named; see diskimage-builder --help")
	}
	images, warnings, err := imagelist.Read(files, ListOptions())
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "WARNING: "+warning)
	}
	if err != nil {
		return nil, err
	}
	if images, err = imagelist.Named(images, r.names); err != nil || r.shard == "" {
		return images, err
	}
	if images, err = imagelist.Shard(images, strings.TrimSpace(r.shard)); err == nil && len(images) == 0 {
		fmt.Fprintf(os.Stderr, "Shard %s has no image to build\n", r.shard)
	}
	return images, err
}
