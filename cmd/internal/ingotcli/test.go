package ingotcli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/authoring/elementtest"
	"github.com/ingot/ingot/cmd/internal/authoring/target"
)

func testCommand() *cli.Command {
	return &cli.Command{
		Name:      "test",
		Usage:     "build an element's test-elements, and render its templates",
		ArgsUsage: "[NAME|PATH]...",
		Description: "Each folder in test-elements/ is built together with the element. The templates in\n" +
			"os-apply-config/ are rendered with each tests/metadata/NAME.json, and compared with the\n" +
			"files in tests/metadata/NAME/ if that exists. With nothing named, it tests the current\n" +
			"folder, or else ELEMENTS_PATH.",
		Action: testElements,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "base", Value: "debian-minimal", Usage: "the distribution `ELEMENT` for tests that bring none"},
			&cli.StringSliceFlag{Name: "only", Usage: "run only the tests whose name matches `PATTERN`, such as '*-works'"},
			&cli.BoolFlag{Name: "list", Usage: "name the tests and run none"},
			&cli.BoolFlag{Name: "no-build", Usage: "only render templates"},
			&cli.StringSliceFlag{Name: "metadata", TakesFile: true, Usage: "also render the templates with the JSON in `FILE`"},
			&cli.BoolFlag{Name: "update", Usage: "save what the templates render as what is expected"},
			&cli.StringFlag{Name: "junit", TakesFile: true, Usage: "write the results to `FILE` as JUnit XML"},
			&cli.StringFlag{Name: "keep", TakesFile: true, Usage: "keep the images and logs in `FOLDER`"},
			&cli.BoolFlag{Name: "verbose", Aliases: []string{"v"}, Usage: "show each build's log as it runs"},
		},
	}
}

func testElements(c *cli.Context) error {
	cases, err := chooseTests(c)
	if err != nil {
		return err
	}
	if c.Bool("list") {
		for _, test := range cases {
			fmt.Fprintln(c.App.Writer, test.ID())
		}
		return nil
	}
	// Written at the start too, so that a bad path does not wait for the builds.
	if err := writeJUnit(c.String("junit"), nil); err != nil {
		return err
	}
	var results []elementtest.Result
	failed := 0
	for _, test := range cases {
		if c.Err() != nil {
			break
		}
		fmt.Fprintln(c.App.Writer, "RUN ", test.ID())
		result := test.Run(c.Context)
		if results = append(results, result); result.Failure == nil {
			fmt.Fprintf(c.App.Writer, "PASS %s (%.1f s)\n", test.ID(), result.Elapsed.Seconds())
			continue
		}
		failed++
		details := strings.TrimSpace(result.Failure.Error() + "\n" + result.LastLines())
		fmt.Fprintf(c.App.Writer, "FAIL %s: %s\n", test.ID(), strings.ReplaceAll(details, "\n", "\n    "))
	}
	fmt.Fprintf(c.App.Writer, "%d passed, %d failed\n", len(results)-failed, failed)
	if err := writeJUnit(c.String("junit"), results); err != nil {
		return err
	}
	if failed > 0 || len(results) < len(cases) {
		return cli.Exit("", exitFailure)
	}
	return nil
}

func chooseTests(c *cli.Context) (cases []elementtest.Case, err error) {
	options := elementtest.Options{Base: c.String("base"), KeepIn: c.String("keep"), Samples: c.StringSlice("metadata"), Update: c.Bool("update")}
	if c.Bool("verbose") {
		options.Log = c.App.ErrWriter
	}
	if !c.Bool("no-build") {
		if options.Builder, err = findBuilder(); err != nil {
			return nil, fmt.Errorf("%w, or pass --no-build", err)
		}
	}
	targets, err := target.Find(c.Args().Slice(), os.Getenv("ELEMENTS_PATH"))
	if err != nil {
		return nil, err
	}
	for _, t := range targets {
		found, err := elementtest.Find(t, options)
		if err != nil {
			return nil, err
		}
		cases = append(cases, found...)
	}
	if len(cases) == 0 {
		return nil, errors.New("there is no test to run: an element's tests are the folders in its test-elements/, and its templates in os-apply-config/")
	}
	if patterns := c.StringSlice("only"); len(patterns) > 0 {
		if cases = slices.DeleteFunc(cases, func(test elementtest.Case) bool { return !matchesAny(patterns, test) }); len(cases) == 0 {
			return nil, fmt.Errorf("no test matches %s; --list names them", strings.Join(patterns, " or "))
		}
	}
	return cases, nil
}

func matchesAny(patterns []string, test elementtest.Case) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		byName, _ := path.Match(pattern, test.Name)
		byID, _ := path.Match(pattern, test.ID())
		return byName || byID
	})
}

// findBuilder prefers the one that was installed with this program, since
// diskimage-builder's may be on PATH too.
func findBuilder() (string, error) {
	const name = "disk-image-create"
	self, _ := os.Executable()
	for _, candidate := range []string{filepath.Join(filepath.Dir(self), name), name} {
		if found, err := exec.LookPath(candidate); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("%s is neither beside %s nor on PATH; install it", name, self)
}

func writeJUnit(file string, results []elementtest.Result) error {
	if file == "" {
		return nil
	}
	report, err := elementtest.JUnit(results)
	if err == nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, report, 0o666))
	}
	if err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	return nil
}
