package ingotcli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/doctor"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:        "doctor",
		Usage:       "check this host, and print the fix for what it lacks",
		Description: "It builds a tiny image, with no network. The exit status is 1 only if that fails.",
		Flags:       []cli.Flag{&cli.BoolFlag{Name: "json", Usage: "print the findings as JSON"}},
		Action:      examineHost,
	}
}

func examineHost(c *cli.Context) error {
	program, err := findBuilder()
	if err != nil {
		return err
	}
	findings := doctor.Examine(c.Context, program)
	if c.Bool("json") {
		err = writeJSON(c.App.Writer, findings)
	} else {
		for _, f := range findings {
			fmt.Fprintln(c.App.Writer, formatFinding(f))
		}
	}
	if err == nil && slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Essential && f.Problem != "" }) {
		return cli.Exit("", exitFailure)
	}
	return err
}

func formatFinding(f doctor.Finding) string {
	const indent = "\n         "
	state := "missing"
	switch {
	case f.Problem == "":
		return "ok       " + f.Need
	case f.Essential:
		state = "FAILED"
	}
	return fmt.Sprintf("%-9s%s%s%s", state, f.Need, indent, strings.ReplaceAll(f.Problem, "\n", indent))
}
