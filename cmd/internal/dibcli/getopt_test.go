package dibcli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ingot/ingot/cmd/internal/getopt"
)

// parse takes and returns words between bars, so that they may be empty.
func parse(args string) (string, error) {
	ordered, err := getopt.OptionsFirst("disk-image-create", new(request).flags(), strings.Split(args, "|"))
	return strings.Join(ordered, "|"), err
}

func TestOptionsFollowGetopt(t *testing.T) {
	for args, want := range map[string]string{
		"debian|-o|demo|vm":         "-o=demo|--|debian|vm",
		"-nxxodemo":                 "-n|-x|-x|-o=demo|--",
		"-ut|raw":                   "-u|-t=raw|--",
		"-offline|-o|demo":          "-o=ffline|-o=demo|--",
		"-o|-x":                     "-o=-x|--",
		"-o=a|-oä":                  "-o==a|-o=ä|--",
		"|-o||debian vm":            "-o=|--||debian vm",
		"--image-size=3|--logfile=": "--image-size=3|--logfile=|--",
		"--mkfs-o|-i 4096|--checks": "--mkfs-options=-i 4096|--checksum|--",
		"--qemu-img-options=a=1,b":  "--qemu-img-options=a=1,b|--",
		"-x|--|-u|--":               "-x|--|-u|--",
		"-":                         "--|-",
	} {
		if got, err := parse(args); got != want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", args, got, err, want)
		}
	}
}

func TestBadOptionsAreExplained(t *testing.T) {
	for args, want := range map[string]string{
		"debian|-o":    "option -o needs a value",
		"--logfile":    "option --logfile needs a value",
		"-xz":          "unknown option -z",
		"--image":      "could mean --image-size or --image-extra-size or --image-cache",
		"--no_tmpfs":   "did you mean --no-tmpfs?",
		"--checksum=1": "option --checksum takes no value",
	} {
		if _, err := parse(args); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v; want %s", args, err, want)
		}
	}
}

func FuzzOptionsFirst(f *testing.F) {
	f.Add("-nxodemo|--image-s=3|a b|--|-t")
	flags := new(request).flags()
	f.Fuzz(func(t *testing.T, args string) {
		ordered, err := getopt.OptionsFirst("disk-image-create", flags, strings.Split(args, "|"))
		if err == nil && !slices.Contains(ordered, "--") {
			t.Errorf("%q gives %q, where options have no end", args, ordered)
		}
	})
}
