package elementtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ingot/ingot/cmd/internal/authoring/target"
	"github.com/ingot/ingot/internal/host/capture"
	"github.com/ingot/ingot/internal/template/mustache"
	"github.com/ingot/ingot/internal/template/oacfile"
	"github.com/ingot/ingot/internal/template/pyjson"
	"github.com/ingot/ingot/internal/text/textfile"
)

const (
	templatesDir = "os-apply-config"
	// samplesDir holds NAME.json, and in NAME/ what that should render.
	samplesDir = "tests/metadata"
	// programLimit is how long an executable template may take.
	programLimit = time.Minute
)

// rendering is one element's templates and one sample.
type rendering struct {
	target.Target
	// sample is a path, or empty for no metadata. expected is a folder, which need not exist.
	sample, expected string
	update           bool
}

func templateCases(t target.Target, options Options) []Case {
	if info, err := fs.Stat(t.FS, templatesDir); err != nil || !info.IsDir() {
		return nil
	}
	var cases []Case
	add := func(name string, r rendering) {
		r.Target = t
		cases = append(cases, Case{Element: t.Name, Name: "templates-" + name, run: r.run})
	}
	stem := func(file string) string { return strings.TrimSuffix(file, filepath.Ext(file)) }
	own, _ := fs.Glob(t.FS, samplesDir+"/*.[jJ][sS][oO][nN]")
	for _, name := range own {
		add(stem(path.Base(name)), rendering{sample: t.Path(name), expected: t.Path(stem(name)), update: options.Update})
	}
	for _, sample := range options.Samples {
		add(stem(filepath.Base(sample)), rendering{sample: sample})
	}
	if len(cases) == 0 {
		// That is all that a node has until it has reached Heat.
		add("without-metadata", rendering{})
	}
	return cases
}

func (r rendering) run(ctx context.Context, log io.Writer) error {
	metadata, err := r.readSample()
	if err != nil {
		return err
	}
	files, err := r.renderAll(ctx, metadata)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(log, "rendered /%s (%d bytes)\n", name, len(files[name]))
	}
	if _, err := os.Stat(r.expected); err != nil && !r.update {
		return nil
	}
	return r.compare(files, log)
}

func (r rendering) readSample() (pyjson.Value, error) {
	if r.sample == "" {
		return pyjson.NewObject(), nil
	}
	data, err := os.ReadFile(r.sample)
	if err != nil {
		return pyjson.Value{}, err
	}
	metadata, err := pyjson.Parse(data)
	if err != nil {
		return metadata, fmt.Errorf("%s: %w", r.sample, err)
	}
	if metadata.Kind() != pyjson.Object {
		return metadata, fmt.Errorf(`%s: metadata is a JSON object, such as {"key": "value"}`, r.sample)
	}
	return metadata, nil
}

// renderAll returns the files that a node would get, by their paths below /.
func (r rendering) renderAll(ctx context.Context, metadata pyjson.Value) (map[string][]byte, error) {
	files := map[string][]byte{}
	var failures []error
	err := fs.WalkDir(r.FS, templatesDir, func(name string, _ fs.DirEntry, err error) error {
		info, statErr := fs.Stat(r.FS, name)
		if err != nil || statErr != nil || !info.Mode().IsRegular() || strings.HasSuffix(name, oacfile.Suffix) {
			return err
		}
		settings, _ := fs.ReadFile(r.FS, name+oacfile.Suffix) // Most templates have none.
		control, controlErr := oacfile.Parse(r.Path(name+oacfile.Suffix), settings, oacfile.AnyID)
		body, err := r.render(ctx, name, info.Mode(), metadata)
		if failures = append(failures, controlErr, err); len(body) > 0 || !control.DropEmpty {
			files[strings.TrimPrefix(name, templatesDir+"/")] = body
		}
		return nil
	})
	return files, errors.Join(append(failures, err)...)
}

func (r rendering) render(ctx context.Context, name string, mode fs.FileMode, metadata pyjson.Value) ([]byte, error) {
	if mode&0o111 == 0 {
		source, err := fs.ReadFile(r.FS, name)
		if err != nil {
			return nil, err
		}
		return mustache.Render(r.Path(name), source, metadata)
	}
	ctx, cancel := context.WithTimeout(ctx, programLimit)
	defer cancel()
	stderr := capture.Tail{Limit: longestLog}
	cmd := exec.CommandContext(ctx, r.Path(name))
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = strings.NewReader(metadata.JSON()), &stderr, time.Second
	body, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s is executable, and running it failed (%w): %s", r.Path(name), err, strings.TrimSpace(stderr.String()))
	}
	return body, nil
}

// compare logs a diff for each file that is not as expected, or updates it.
func (r rendering) compare(files map[string][]byte, log io.Writer) error {
	names := slices.Collect(maps.Keys(files))
	_ = fs.WalkDir(os.DirFS(r.expected), ".", func(name string, entry fs.DirEntry, err error) error {
		if _, rendered := files[name]; err == nil && !entry.IsDir() && !rendered {
			names = append(names, name)
		}
		return nil
	})
	slices.Sort(names)
	var wrong []string
	for _, name := range names {
		path := filepath.Join(r.expected, name)
		want, absent := os.ReadFile(path)
		got, rendered := files[name]
		var err error
		switch {
		case rendered && absent == nil && bytes.Equal(textfile.Clean(want), textfile.Clean(got)):
		case r.update && rendered:
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, got, 0o666))
		case r.update:
			err = os.Remove(path)
		default:
			wrong = append(wrong, "/"+name)
			_, err = io.WriteString(log, udiff.Unified("expected /"+name, "rendered /"+name, string(textfile.Clean(want)), string(got)))
		}
		if err != nil {
			return err
		}
	}
	if len(wrong) > 0 {
		return fmt.Errorf("not as in %s: %s; if that is meant, run ingot test --update", r.expected, strings.Join(wrong, ", "))
	}
	return nil
}
