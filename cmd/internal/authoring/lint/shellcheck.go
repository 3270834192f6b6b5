package lint

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"
)

// scriptsPerRun spreads a library over the processors without a process for each file.
const scriptsPerRun = 24

const (
	// Hooks source files and read variables that only a build has, and sudo
	// changes nothing for their redirections, since they are root.
	untrueOfElements = "SC1090,SC2154,SC2024"
	// shellcheck's parser stops at code that bash has accepted, such as eval a=(b).
	ownParser = "SC1009,SC1036,SC1046,SC1047,SC1056,SC1058,SC1061,SC1062,SC1072,SC1073,SC1088,SC1098"
	// habits are everywhere in elements that work, such as $(dirname $0), exit -1
	// and trap "rm $file" EXIT.
	habits = "SC1083,SC2010,SC2027,SC2034,SC2038,SC2044,SC2045,SC2046,SC2048,SC2053,SC2064,SC2068,SC2076,SC2091,SC2115,SC2124,SC2125," +
		"SC2140,SC2145,SC2152,SC2155,SC2164,SC2166,SC2174,SC2188,SC2199,SC2206,SC2207,SC2242,SC3043"
)

type remark struct {
	File, Level, Message string
	Line, Code           int
}

// shellcheck adds that program's findings to the checkers'.
func shellcheck(ctx context.Context, options Options, checkers []*checker) error {
	copies, err := os.MkdirTemp("", "ingot-lint")
	if err != nil {
		return err
	}
	defer os.RemoveAll(copies)
	type origin struct {
		checker *checker
		name    string
	}
	origins, bySourced := map[string]origin{}, map[bool][]string{}
	for _, c := range checkers {
		for _, s := range c.scripts {
			// The real path lets a .shellcheckrc apply, but a build runs the cleaned text.
			path := c.Path(s.name)
			if onDisk, _ := os.ReadFile(path); !bytes.Equal(onDisk, s.code) {
				path = filepath.Join(copies, strconv.Itoa(len(origins)))
				if err := os.WriteFile(path, s.code, 0o600); err != nil {
					return err
				}
			}
			origins[path], bySourced[s.sourced] = origin{c, s.name}, append(bySourced[s.sourced], path)
		}
	}
	var results []*[]remark
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for sourced, paths := range bySourced {
		for batch := range slices.Chunk(paths, scriptsPerRun) {
			remarks := new([]remark)
			results = append(results, remarks)
			group.Go(func() (err error) {
				*remarks, err = runShellcheck(ctx, options, sourced, batch)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, remarks := range results {
		for _, r := range *remarks {
			if from, ours := origins[r.File]; ours {
				from.checker.report(Warning, Rule(fmt.Sprint("SC", r.Code)), from.name, r.Line, "%s", r.Message)
			}
		}
	}
	return nil
}

func runShellcheck(ctx context.Context, options Options, sourced bool, paths []string) ([]remark, error) {
	args := []string{"--format=json1", "--severity=warning", "--exclude=" + untrueOfElements, "--exclude=" + ownParser}
	if !options.Style {
		args = append(args, "--exclude="+habits)
	}
	if sourced {
		args = append(args, "--shell=bash")
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, options.Shellcheck, append(args, paths...)...)
	cmd.Stderr = &stderr
	output, err := cmd.Output() // Its status is 1 if it has findings.
	var report struct{ Comments []remark }
	if json.Unmarshal(output, &report) != nil {
		return nil, fmt.Errorf("%s gave no report (%w): %s; install shellcheck 0.7 or later, or pass --disable shellcheck",
			options.Shellcheck, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return report.Comments, nil
}
