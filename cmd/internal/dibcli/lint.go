package dibcli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/authoring/lint"
	"github.com/ingot/ingot/cmd/internal/authoring/target"
	"github.com/ingot/ingot/internal/text/textfile"
)

// upstreamElementsDir is where dib-lint looks if nothing is named.
const upstreamElementsDir = "diskimage_builder/elements"

// LintDescription ends the help of both commands that lint.
const LintDescription = `A PATH is an element or a folder of elements. shellcheck is used if it is installed.
"# dib-lint: disable=RULE..." on a line of its own silences rules in that file, and
"# dib-lint: RULE" on one line. The exit status is 1 if there is an error.`

func dibLint([]string) *cli.App {
	return &cli.App{
		Name: "dib-lint", Usage: "find mistakes in elements", UsageText: "dib-lint [OPTION]... [NAME|PATH]...",
		Description: "With nothing named, it checks the folder $ELEMENTS_DIR.\n" + LintDescription,
		Flags:       LintFlags(),
		Action: func(c *cli.Context) error {
			words := c.Args().Slice()
			if len(words) == 0 {
				words = defaultLintDirs()
			}
			return Lint(c, words)
		},
	}
}

func defaultLintDirs() []string {
	value := strings.TrimSpace(os.Getenv("ELEMENTS_DIR"))
	dirs := []string{cmp.Or(value, upstreamElementsDir)}
	if _, err := os.Stat(dirs[0]); err != nil {
		dirs = strings.Fields(value)
	}
	for i := range dirs {
		dirs[i] += "/" // A path, even where an element has that name.
	}
	return dirs
}

// LintFlags are the options that Lint reads.
func LintFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "disable", Usage: "do not report these `RULES`, between commas"},
		&cli.BoolFlag{Name: "strict", Usage: "fail on warnings too", DisableDefaultText: true},
		&cli.BoolFlag{Name: "style", Usage: "also enforce diskimage-builder's conventions, such as set -eu", DisableDefaultText: true},
		&cli.BoolFlag{Name: "json", Usage: "print the findings as JSON", DisableDefaultText: true},
	}
}

// Lint prints the findings about the elements that words name, and fails
// without a further message if they do not pass.
func Lint(c *cli.Context, words []string) error {
	options := lint.Options{Style: c.Bool("style"), Disabled: textfile.Items(c.StringSlice("disable")...)}
	for _, rule := range options.Disabled {
		if err := lint.CheckRule(rule); err != nil {
			return fmt.Errorf("--disable: %w", err)
		}
	}
	options.Disabled = append(options.Disabled, lint.IgnoredByTox("tox.ini")...)
	options.Shellcheck, _ = exec.LookPath("shellcheck")
	targets, err := target.Find(words, os.Getenv("ELEMENTS_PATH"))
	if err != nil {
		return err
	}
	findings, err := lint.Run(c.Context, targets, options)
	if err != nil {
		return err
	}
	count := map[lint.Severity]int{}
	for i, finding := range findings {
		findings[i].File = nearby(finding.File)
		count[finding.Severity]++
	}
	var failed error
	if count[lint.Error] > 0 || count[lint.Warning] > 0 && c.Bool("strict") {
		failed = exitStatus(1)
	}
	if c.Bool("json") {
		return cmp.Or(json.NewEncoder(c.App.Writer).Encode(findings), failed)
	}
	for _, finding := range findings {
		fmt.Fprintln(c.App.Writer, finding)
	}
	note := ""
	if options.Shellcheck == "" && !slices.Contains(options.Disabled, "shellcheck") {
		note = " (shellcheck is not installed)"
	}
	_, err = fmt.Fprintf(c.App.ErrWriter, "%s checked: %s, %s%s\n",
		counted(len(targets), "element"), counted(count[lint.Error], "error"), counted(count[lint.Warning], "warning"), note)
	return cmp.Or(err, failed)
}

// nearby shortens a path below the current folder.
func nearby(path string) string {
	here, _ := os.Getwd()
	here, _ = filepath.EvalSymlinks(here)
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
