package getopt_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/dibcli"
	"github.com/ingot/ingot/cmd/internal/getopt"
	"github.com/ingot/ingot/cmd/internal/ingotcli"
)

// currentFlags returns each command's flags by its full name, with those that are added as it runs.
func currentFlags() map[string][]cli.Flag {
	flags := map[string][]cli.Flag{}
	for _, app := range dibcli.Describe() {
		flags[app.Name] = append(app.Flags, cli.HelpFlag, &cli.BoolFlag{Name: "version"})
	}
	var add func(parent string, commands []*cli.Command)
	add = func(parent string, commands []*cli.Command) {
		for _, command := range commands {
			flags[parent+" "+command.Name] = append(command.Flags, cli.HelpFlag)
			add(parent+" "+command.Name, command.Subcommands)
		}
	}
	add("ingot", ingotcli.Describe().Commands)
	return flags
}

// spellings returns an option's name and each abbreviation that no other option shares.
func spellings(name string, options []string) []string {
	if len(name) == 1 {
		return []string{"-" + name}
	}
	found := []string{"--" + name}
	for end := 1; end < len(name); end++ {
		shared := slices.ContainsFunc(options, func(other string) bool {
			other = strings.TrimSuffix(other, "=")
			return other != name && len(other) > 1 && strings.HasPrefix(other, name[:end])
		})
		if !shared {
			found = append(found, "--"+name[:end])
		}
	}
	return found
}

func TestReleasedOptionsAndTheirAbbreviationsKeepTheirMeaning(t *testing.T) {
	text, err := os.ReadFile("released.txt")
	if err != nil {
		t.Fatal(err)
	}
	flags, tried := currentFlags(), 0
	for line := range strings.Lines(string(text)) {
		if line[0] == '#' {
			continue
		}
		_, line, _ = strings.Cut(line, " ")
		command, list, _ := strings.Cut(line, ":")
		options := strings.Fields(list)
		for _, option := range options {
			name, takesValue := strings.CutSuffix(option, "=")
			all := spellings(name, options)
			want := []string{all[0], "--", "word"}
			if takesValue {
				want = []string{all[0] + "=word", "--"}
			}
			for _, spelling := range all {
				tried++
				if got, err := getopt.OptionsFirst(command, flags[command], []string{spelling, "word"}); !slices.Equal(got, want) {
					t.Errorf("%s %s word is read as %q (%v), and was %q", command, spelling, got, err, want)
				}
			}
		}
	}
	if tried < 1000 {
		t.Errorf("only %d spellings were tried", tried)
	}
}

func TestANewOptionLeavesAbbreviationsToOlderOnes(t *testing.T) {
	flags := []cli.Flag{&cli.BoolFlag{Name: "offline"}, &cli.BoolFlag{Name: "often"}, &cli.BoolFlag{Name: "oftener"}}
	for spelling, want := range map[string]string{"--of": "--offline", "--often": "--often", "--oftene": "--oftener", "--oft": ""} {
		got, err := getopt.OptionsFirst("disk-image-create", flags, []string{spelling})
		if (err != nil) != (want == "") || err == nil && got[0] != want {
			t.Errorf("%s is read as %q (%v), want %q", spelling, got, err, want)
		}
	}
}
