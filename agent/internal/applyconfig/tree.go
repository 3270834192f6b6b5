package applyconfig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/agent/internal/atomicfile"
	"github.com/ingot/ingot/agent/internal/process"
	"github.com/ingot/ingot/internal/host/capture"
	"github.com/ingot/ingot/internal/template/mustache"
	"github.com/ingot/ingot/internal/template/oacfile"
	"github.com/ingot/ingot/internal/template/pyjson"
)

const (
	timeoutVariable = "OS_APPLY_CONFIG_TEMPLATE_TIMEOUT"
	defaultTimeout  = 5 * time.Minute
)

// renderedFile is a file that is ready to be written.
type renderedFile struct {
	path    string
	body    []byte
	control oacfile.Control
}

// renderTree renders every template, and reports all that fail.
func renderTree(root, output string, document pyjson.Value) (files []renderedFile, err error) {
	entries, err := os.ReadDir(root)
	if errors.Is(err, fs.ErrNotExist) {
		slog.Warn("there is no folder of templates", "path", root)
		return nil, nil
	}
	failures := []error{err}
	for _, entry := range entries {
		template, target := filepath.Join(root, entry.Name()), filepath.Join(output, entry.Name())
		switch {
		case entry.IsDir():
			below, err := renderTree(template, target, document)
			files, failures = append(files, below...), append(failures, err)
		case !strings.HasSuffix(template, oacfile.Suffix) && !isDir(template):
			body, renderErr := render(template, document)
			control, controlErr := readControl(template + oacfile.Suffix)
			files, failures = append(files, renderedFile{target, body, control}), append(failures, renderErr, controlErr)
		}
	}
	return files, errors.Join(failures...)
}

func render(template string, document pyjson.Value) ([]byte, error) {
	if unix.Access(template, unix.X_OK) == nil {
		return runTemplate(template, document)
	}
	source, err := os.ReadFile(template)
	if err != nil {
		return nil, err
	}
	return mustache.Render(template, source, document)
}

func runTemplate(template string, document pyjson.Value) (body []byte, err error) {
	timeout := defaultTimeout
	if text := os.Getenv(timeoutVariable); text != "" {
		if timeout, err = process.ParseSeconds(text); err != nil {
			return nil, fmt.Errorf("%s: %w", timeoutVariable, err)
		}
	}
	ctx, cancel := process.WithLimit(context.Background(), timeout)
	defer cancel()
	stdout, stderr := &capture.Tail{Limit: mustache.MaxOutput}, &capture.Tail{Limit: 4096}
	// exec.Command would search PATH for a template in the working directory.
	cmd := &exec.Cmd{Path: template, Stdin: strings.NewReader(document.JSON()), Stdout: stdout, Stderr: stderr}
	switch status, err := process.Run(ctx, cmd, 0); {
	case err != nil:
		return nil, fmt.Errorf("run executable template: %w", err)
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s ran for more than %v; %s sets the limit", template, timeout, timeoutVariable)
	case status != 0:
		return nil, fmt.Errorf("%s failed with status %d: %s", template, status, stderr)
	case stdout.Overflowed():
		return nil, fmt.Errorf("%s printed more than %d MiB", template, mustache.MaxOutput>>20)
	}
	return stdout.Bytes(), nil
}

// unwanted reports whether the file is to be absent.
func (f renderedFile) unwanted() bool { return f.control.DropEmpty && len(f.body) == 0 }

// attributes are those of the present file, unless the control file sets them.
func (f renderedFile) attributes() atomicfile.Attributes {
	attributes := atomicfile.Existing(f.path, 0o644)
	if f.control.Mode != 0 {
		attributes.Mode = f.control.Mode
	}
	if f.control.UID >= 0 {
		attributes.UID = f.control.UID
	}
	if f.control.GID >= 0 {
		attributes.GID = f.control.GID
	}
	return attributes
}

func (f renderedFile) write() error {
	if f.unwanted() {
		slog.Info("leaving out empty file", "path", f.path)
		return atomicfile.Remove(f.path)
	}
	slog.Info("writing", "path", f.path)
	if err := atomicfile.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteAs(f.path, f.body, f.attributes())
}
