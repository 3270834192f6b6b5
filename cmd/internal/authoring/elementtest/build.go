package elementtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ingot/ingot/cmd/internal/authoring/target"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/text/shellquote"
	"github.com/ingot/ingot/internal/text/textfile"
)

// shouldFail is the file in the image by which a test says that its build must fail.
const shouldFail = "/tmp/dib-test-should-fail"

// build is one test element, built as diskimage-builder's run_functests.sh does.
type build struct {
	element string
	test    target.Target
	options Options
}

// setting reads a file of the test element that holds one value.
func (b build) setting(file, fallback string) string {
	data, _ := fs.ReadFile(b.test.FS, file)
	var values []string
	for _, line := range textfile.Lines(data) {
		values = append(values, line.Text)
	}
	return cmp.Or(strings.ToLower(strings.Join(values, ",")), fallback)
}

func (b build) run(ctx context.Context, log io.Writer) error {
	dir, err := b.outputDir()
	if err != nil {
		return err
	}
	if b.options.KeepIn == "" {
		defer os.RemoveAll(dir)
	}
	image := filepath.Join(dir, "image")
	args := []string{"-o", image}
	kind := b.setting("element-type", "disk")
	switch kind {
	case "disk":
		args = append(args, "-n", "-t", b.setting("test-output-formats", "tar"))
	case "ramdisk":
	default:
		return fmt.Errorf("%s: %q is no type of test; write disk or ramdisk", b.test.Path("element-type"), kind)
	}
	mustFail, err := b.start(ctx, dir, slices.Concat(args, []string{"--"}, b.elements()), log)
	switch _, failed := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return errors.New("the build was stopped")
	case mustFail && failed:
		return nil
	case err != nil:
		return fmt.Errorf("the build failed (%w)", err)
	case mustFail:
		return fmt.Errorf("the build succeeded, although the test made %s", shouldFail)
	}
	if _, err := os.Stat(image + ".initramfs"); err != nil && kind == "ramdisk" {
		return errors.New("the build wrote no image.initramfs, which a test of the type ramdisk must")
	}
	return nil
}

func (b build) outputDir() (string, error) {
	if b.options.KeepIn == "" {
		return os.MkdirTemp(cmp.Or(os.Getenv("TMPDIR"), os.Getenv("TMP_DIR")), "ingot-test")
	}
	dir, err := filepath.Abs(filepath.Join(b.options.KeepIn, b.element, b.test.Name))
	return dir, errors.Join(err, os.MkdirAll(dir, 0o777))
}

// elements adds the base unless the test or its element brings a distribution.
func (b build) elements() []string {
	names := []string{b.element, b.test.Name}
	set, _ := b.test.Catalog.Inspect(b.element, b.test.Name) // The build reports mistakes.
	if slices.ContainsFunc(set.Elements, func(e elements.Element) bool { return slices.Contains(e.Provides, "operating-system") }) {
		return names
	}
	return append(strings.Fields(b.options.Base), names...)
}

// start runs the builder, and has it look for shouldFail after an error and at the end.
func (b build) start(ctx context.Context, dir string, args []string, log io.Writer) (mustFail bool, err error) {
	file, err := os.Create(filepath.Join(dir, "build.log"))
	if err != nil {
		return false, err
	}
	defer file.Close()
	logs := []io.Writer{log, file}
	if b.options.Log != nil {
		logs = append(logs, b.options.Log)
	}
	sign := filepath.Join(dir, filepath.Base(shouldFail))
	_ = os.Remove(sign) // An earlier run may have kept one.

	cmd := exec.CommandContext(ctx, b.options.Builder, args...)
	cmd.Env = append(os.Environ(),
		"ELEMENTS_PATH="+strings.Join(b.test.Catalog.Dirs(), ":"), "OVERWRITE_OLD_IMAGE=1",
		"break=after-error,before-cleanup", "break_outside_target=1",
		`break_cmd=test ! -e "$TMP_MOUNT_PATH`+shouldFail+`" || : >`+shellquote.Quote(sign),
	)
	cmd.Stdout = io.MultiWriter(logs...)
	cmd.Stderr = cmd.Stdout
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	err = cmd.Run()
	_, absent := os.Stat(sign)
	return absent == nil, err
}
