package ingotcli

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

func TestOptionsMayFollowWords(t *testing.T) {
	show := func(c *cli.Context) error {
		_, err := fmt.Fprintf(c.App.Writer, "%s %q name=%q all=%v", c.Command.Name, c.Args().Slice(), c.String("name"), c.Bool("all"))
		return err
	}
	for args, want := range map[string]string{
		"outer x --name a y":        `outer ["x" "y"] name="a" all=false`,
		"outer help":                `outer ["help"] name=""`,
		"outer --name inner x":      `outer ["x"] name="inner"`,
		"outer x inner":             `outer ["x" "inner"]`,
		"outer x -- --name a":       `outer ["x" "--name" "a"] name=""`,
		"outer x --name -h":         `outer ["x"] name="-h"`,
		"outer --name=a inner x -a": `inner ["x"] name="a" all=true`,
		"outer inner x --help":      "ingot outer inner - the inner one",
		"outer inner x --every":     "unknown option --every (see ingot outer inner --help)",
		"outer x --name":            "option --name needs a value",
	} {
		var output bytes.Buffer
		app := newApp(&output, &output)
		app.Commands = []*cli.Command{{
			Name: "outer", Action: show, Flags: []cli.Flag{&cli.StringFlag{Name: "name"}},
			Subcommands: []*cli.Command{{
				Name: "inner", Usage: "the inner one", Action: show,
				Flags: []cli.Flag{&cli.BoolFlag{Name: "all", Aliases: []string{"a"}}},
			}},
		}}
		prepare(app.Commands)
		ordered, err := optionsFirst(app, strings.Fields(args))
		if err == nil {
			err = app.Run(append([]string{"ingot"}, ordered...))
		}
		if got := fmt.Sprint(&output, err); !strings.Contains(got, want) {
			t.Errorf("ingot %s gives %s; want %s", args, got, want)
		}
	}
}
