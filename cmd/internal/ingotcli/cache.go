package ingotcli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/internal/store/stepstore"
)

func cacheCommand() *cli.Command {
	subcommand := func(name, usage string, action func(*cli.Context, *stepstore.Store) error, flags ...cli.Flag) *cli.Command {
		return &cli.Command{
			Name: name, Usage: usage,
			Flags: append(flags, &cli.StringFlag{
				Name: "image-cache", EnvVars: []string{"DIB_IMAGE_CACHE"}, Usage: "the builds' cache `FOLDER` (default: ~/.cache/image-create)",
			}),
			Action: func(c *cli.Context) error {
				if c.Args().Present() {
					return usageError(c, fmt.Errorf("unexpected argument %q", c.Args().First()))
				}
				return action(c, stepstore.In(cmp.Or(c.String("image-cache"), stepstore.DefaultImageCache(os.Getenv("HOME")))))
			},
		}
	}
	return &cli.Command{
		Name:  "cache",
		Usage: "list, verify and prune the cached steps",
		Subcommands: []*cli.Command{
			subcommand("list", "show the steps, the last used first", listCache,
				&cli.BoolFlag{Name: "json", Usage: "print them as JSON"}),
			subcommand("verify", "read every step, and remove those that are damaged", verifyCache),
			subcommand("prune", "remove the least recently used steps", pruneCache,
				&cli.Float64Flag{Name: "size", EnvVars: []string{"INGOT_CACHE_SIZE"}, Value: stepstore.DefaultLimit >> 30, Usage: "keep at most this many `GiB`"},
				&cli.StringFlag{Name: "unused-for", Usage: "also remove what was not used for `AGE`, such as 12h or 30d"},
				&cli.BoolFlag{Name: "all", Usage: "remove every step"}),
		},
	}
}

type cachedStep struct {
	Key      string    `json:"key"`
	Step     string    `json:"step"`
	Size     int64     `json:"size"`
	Seconds  float64   `json:"seconds"`
	LastUsed time.Time `json:"last_used"`
}

func listCache(c *cli.Context, store *stepstore.Store) error {
	files, steps := store.List(), []cachedStep{}
	for _, file := range files {
		entry := cachedStep{Step: "(damaged)", Size: file.Size, LastUsed: file.LastUsed}
		if file.HoldsClusters() {
			entry.Key, entry.Step = strings.TrimSuffix(filepath.Base(file.Path), filepath.Ext(file.Path)), "disk clusters"
		} else if step, err := file.Open(); err == nil {
			entry.Key, entry.Step, entry.Seconds = step.Key, step.Step, step.Elapsed.Seconds()
			step.Close()
		}
		steps = append(steps, entry)
	}
	if c.Bool("json") {
		return json.NewEncoder(c.App.Writer).Encode(steps)
	}
	table := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KEY\tLAST USED\tSIZE\tSAVES\tSTEP")
	for _, s := range steps {
		fmt.Fprintf(table, "%.12s\t%s\t%s\t%.1f s\t%s\n", s.Key, s.LastUsed.Format(time.DateTime), mebibytes(s.Size), s.Seconds, s.Step)
	}
	fmt.Fprintf(table, "%s in %s\n", summary(files), store.Dir())
	return table.Flush()
}

func verifyCache(c *cli.Context, store *stepstore.Store) error {
	var sound, damaged []stepstore.File
	for _, file := range store.List() {
		switch err := file.Verify(); {
		case c.Err() != nil:
			return c.Err()
		case err == nil:
			sound = append(sound, file)
		case errors.Is(err, os.ErrPermission):
			return fmt.Errorf("%w; run this as the account that builds", err)
		case !errors.Is(err, os.ErrNotExist):
			fmt.Fprintf(c.App.Writer, "%s: %v\n", file.Path, err)
			if err := file.Remove(); err != nil {
				return err
			}
			damaged = append(damaged, file)
		}
	}
	fmt.Fprintf(c.App.Writer, "Sound: %s\n", summary(sound))
	if len(damaged) > 0 {
		return fmt.Errorf("damaged and now removed: %s; the next build runs those again", summary(damaged))
	}
	return nil
}

func pruneCache(c *cli.Context, store *stepstore.Store) error {
	const mostGiB = 1 << 30
	size := c.Float64("size")
	if !(size >= 0 && size < mostGiB) {
		return usageError(c, errors.New("--size takes a number of GiB, such as 20 or 0.5"))
	}
	var usedSince time.Time
	if c.IsSet("unused-for") {
		age, err := stepstore.ParseAge(c.String("unused-for"))
		if err != nil {
			return usageError(c, fmt.Errorf("--unused-for: %w", err))
		}
		usedSince = time.Now().Add(-age)
	}
	if c.Bool("all") {
		size = -1
	}
	removed, err := store.Prune(int64(size*(1<<30)), usedSince)
	fmt.Fprintf(c.App.Writer, "Removed: %s\nKept: %s\n", summary(removed), summary(store.List()))
	return err
}

func summary(files []stepstore.File) string {
	var size int64
	for _, file := range files {
		size += file.Size
	}
	if len(files) == 1 {
		return "1 step, " + mebibytes(size)
	}
	return fmt.Sprintf("%d steps, %s", len(files), mebibytes(size))
}

func mebibytes(size int64) string { return fmt.Sprintf("%.1f MiB", float64(size)/(1<<20)) }
