package ingotcli

import (
	"archive/tar"
	"bufio"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"path"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/survey"
	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

func lsCommand() *cli.Command {
	return &cli.Command{
		Name:        "ls",
		Usage:       "list files of an image",
		ArgsUsage:   "IMAGE [PATH...]",
		Description: anyImage,
		Action:      withImage(ls),
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "long", Aliases: []string{"l"}, Usage: "also show type, mode, owner, size, time and a link's target"},
			&cli.BoolFlag{Name: "recursive", Aliases: []string{"R"}, Usage: "list all below a directory, with whole paths"},
			&cli.BoolFlag{Name: "json", Usage: "print all that is known of each file as JSON"},
		},
	}
}

// listed is a file, and its name as ls shows it.
type listed struct {
	fs.FileInfo
	path, shown string
}

func ls(c *cli.Context, img survey.Image) error {
	paths := c.Args().Tail()
	if len(paths) == 0 {
		paths = []string{"/"}
	}
	var files []listed
	failed := eachPath(c, img, paths, func(name, typed string) error {
		info, err := img.Lstat(name)
		if err != nil {
			return err
		}
		// As in ls(1), the long form shows a link itself, unless a slash follows.
		if target, err := img.Stat(name); err != nil || !target.IsDir() || !info.IsDir() && c.Bool("long") {
			files = append(files, listed{info, path.Join("/", name), typed})
			return nil
		}
		files, err = appendDirectory(files, img, name, c.Bool("recursive"), c.Bool("recursive") || len(paths) > 1)
		return err
	})
	if len(files) == 0 && failed != nil {
		return failed
	}
	if c.Bool("json") {
		return cmp.Or(writeJSON(c.App.Writer, describeAll(files)), failed)
	}
	return cmp.Or(printListing(c.App.Writer, files, c.Bool("long")), failed)
}

func appendDirectory(files []listed, img survey.Image, dir string, recursive, wholePaths bool) ([]listed, error) {
	err := fs.WalkDir(img, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == dir {
			return err
		}
		file := listed{path: "/" + name, shown: entry.Name()}
		if wholePaths {
			file.shown = file.path
		}
		if file.FileInfo, err = entry.Info(); err == nil && entry.IsDir() && !recursive {
			err = fs.SkipDir
		}
		files = append(files, file)
		return err
	})
	return files, err
}

func (l listed) describe() inventory.File {
	file := inventory.Describe(l.Sys().(*tar.Header))
	if file.Path = inventory.Printable(l.path); l.Mode().Type() == fs.ModeSocket {
		file.Type = "socket"
	}
	return file
}

func describeAll(files []listed) []inventory.File {
	described := []inventory.File{}
	for _, file := range files {
		described = append(described, file.describe())
	}
	return described
}

func printListing(w io.Writer, files []listed, long bool) error {
	out := bufio.NewWriter(w)
	for _, l := range files {
		if !long {
			fmt.Fprintln(out, inventory.Printable(l.shown))
			continue
		}
		f := l.describe()
		fmt.Fprintf(out, "%s %5d %5d %10s %s %s", modeText(f.Type, l.Mode()), f.UID, f.GID, cmp.Or(f.Device, fmt.Sprint(f.Size)),
			l.ModTime().UTC().Format(time.DateTime), inventory.Printable(l.shown))
		if f.Target != "" {
			fmt.Fprint(out, " -> ", f.Target)
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}

var typeLetters = map[string]byte{"file": '-', "directory": 'd', "symlink": 'l', "char": 'c', "block": 'b', "fifo": 'p', "socket": 's'}

// modeText spells a mode as ls(1) does, which fs.FileMode does not.
func modeText(kind string, mode fs.FileMode) string {
	text := []byte(mode.Perm().String())
	text[0] = typeLetters[kind]
	for i, bit := range []fs.FileMode{fs.ModeSetuid, fs.ModeSetgid, fs.ModeSticky} {
		if letter := &text[3+3*i]; mode&bit != 0 && *letter == 'x' {
			*letter = "sst"[i]
		} else if mode&bit != 0 {
			*letter = "SST"[i]
		}
	}
	return string(text)
}
