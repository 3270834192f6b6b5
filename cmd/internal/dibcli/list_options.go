package dibcli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/imagelist"
	"github.com/ingot/ingot/formats/output"
)

// particularOptions says what a flag of disk-image-create does not show: its
// key, if that is not its name, and what kind of text it takes.
var particularOptions = map[string]imagelist.Option{
	"a":                 {Key: "arch"},
	"t":                 {Key: "types", Kind: imagelist.List, Choices: output.Types()},
	"p":                 {Key: "packages", Kind: imagelist.List},
	"x":                 {Key: "debug-trace", Kind: imagelist.Count},
	"u":                 {Key: "uncompressed", Kind: imagelist.Switch},
	"n":                 {Key: "skip-base", Kind: imagelist.Switch},
	"image-size":        {Kind: imagelist.Number},
	"image-extra-size":  {Kind: imagelist.Number},
	"max-online-resize": {Kind: imagelist.Number},
	"min-tmpfs":         {Kind: imagelist.Number},
	"mkfs-journal-size": {Kind: imagelist.Number},
	"qemu-img-options":  {Kind: imagelist.Pairs},
	"install-type":      {Choices: []string{"source", "package"}},
}

// ListOptions makes a key of every flag but -o and -c, which imagelist has itself.
func ListOptions() (options []imagelist.Option) {
	for _, flag := range new(request).flags() {
		name := flag.Names()[0]
		if name == "o" || name == "c" {
			continue
		}
		option, particular := particularOptions[name]
		option.Key, option.Flag = cmp.Or(option.Key, name), "-"+name
		option.Usage = strings.ReplaceAll(flag.(cli.DocGenerationFlag).GetUsage(), "`", "")
		if len(name) > 1 {
			option.Flag = "--" + name
		}
		if !particular {
			option.Kind = kindOf(flag)
		}
		options = append(options, option)
	}
	return options
}

func kindOf(flag cli.Flag) imagelist.Kind {
	switch flag.(type) {
	case *cli.BoolFlag:
		return imagelist.Switch
	case *cli.StringSliceFlag:
		return imagelist.Repeated
	}
	return imagelist.Text
}

// sharedFlags are those of disk-image-create that are about how a host builds,
// and so make sense for a whole list.
func sharedFlags() []cli.Flag {
	return slices.DeleteFunc(new(request).flags(), func(flag cli.Flag) bool {
		return !slices.ContainsFunc([]string{"cache", "lock", "offline", "tmpfs"}, func(topic string) bool {
			return strings.Contains(flag.Names()[0], topic)
		})
	})
}

// givenArgs spells out those of the flags that the command line has set.
func givenArgs(c *cli.Context, flags []cli.Flag) (args []string) {
	for _, flag := range flags {
		name := flag.Names()[0]
		switch kind := kindOf(flag); {
		case !c.IsSet(name):
		case kind == imagelist.Switch:
			args = append(args, "--"+name)
		case kind == imagelist.Repeated:
			for _, value := range c.StringSlice(name) {
				args = append(args, "--"+name, value)
			}
		default:
			args = append(args, "--"+name, c.String(name))
		}
	}
	return args
}
