// Package qemuimg converts disks with qemu-img, for the formats and options
// that have no writer here. Files are passed by descriptor, so they need no
// name, and no name can be taken for an option or a protocol.
package qemuimg

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/host/hosttool"
)

const (
	program       = "qemu-img"
	trialDiskSize = 1 << 20
)

var (
	helpLine     = regexp.MustCompile(`(?m)^\s+([\w.-]+)=<`)
	progressLine = regexp.MustCompile(`\(([\d.]+)/100%\)`)
)

// Require reports whether qemu-img is missing.
func Require(purpose string) error { return hosttool.Require(program, "qemu-utils", purpose) }

// Keys returns the options that a format takes.
func Keys(ctx context.Context, format string) ([]string, error) {
	help, err := hosttool.Run(ctx, exec.CommandContext(ctx, program, "create", "-f", format, "-o", "help"))
	var keys []string
	for _, match := range helpLine.FindAllStringSubmatch(help, -1) {
		keys = append(keys, match[1])
	}
	return keys, err
}

// Conversion is one use of qemu-img convert.
type Conversion struct {
	Format   string
	Options  Options
	Compress bool
}

// Check tries the conversion on a small disk in memory.
func (c Conversion) Check(ctx context.Context) error {
	for _, o := range c.Options {
		if o.needsMoreFiles() {
			return fmt.Errorf("%s needs a second file, and an output is one file; convert the finished image with qemu-img", o)
		}
	}
	var files [2]*os.File
	for i := range files {
		fd, err := unix.MemfdCreate("trial", unix.MFD_CLOEXEC)
		if err != nil {
			return fmt.Errorf("make a trial disk: %w", err)
		}
		files[i] = os.NewFile(uintptr(fd), "trial")
		defer files[i].Close()
	}
	if err := files[0].Truncate(trialDiskSize); err != nil {
		return err
	}
	cmd := c.command(ctx)
	source, target := hosttool.Pass(cmd, files[0]), hosttool.Pass(cmd, files[1])
	cmd.Args = append(cmd.Args, source, target)
	if _, err := hosttool.Run(ctx, cmd); err != nil {
		_, cause, found := strings.Cut(err.Error(), target+": ")
		if found {
			return fmt.Errorf("%s says: %s", program, cause)
		}
		return err
	}
	return nil
}

func (c Conversion) command(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, "convert", "-f", "raw", "-O", c.Format)
	if c.Compress {
		cmd.Args = append(cmd.Args, "-c")
	}
	if len(c.Options) > 0 {
		cmd.Args = append(cmd.Args, "-o", c.Options.String())
	}
	return cmd
}

// Write converts disk into out, using a scratch folder below workDir.
func (c Conversion) Write(ctx context.Context, out, disk *os.File, workDir string, progress func(done, total int64)) error {
	info, err := disk.Stat()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(workDir, "qemu-img-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	// A VMDK records its own name, so qemu-img is shown a link of that name.
	cmd := c.command(ctx)
	source, name := hosttool.Pass(cmd, disk), strings.Map(plainRune, filepath.Base(out.Name()))
	if err := os.Symlink(hosttool.Pass(cmd, out), filepath.Join(scratch, name)); err != nil {
		return err
	}
	cmd.Dir = scratch
	cmd.Args = append(cmd.Args, "-p", source, "./"+name)
	cmd.Stdout = percentReader(func(percent float64) {
		progress(int64(percent/100*float64(info.Size())), info.Size())
	})
	_, err = hosttool.Run(ctx, cmd)
	return err
}

// plainRune replaces what would end a quoted name in a VMDK descriptor.
func plainRune(r rune) rune {
	if r == '"' || r < ' ' {
		return '_'
	}
	return r
}

// percentReader reads what qemu-img -p prints.
type percentReader func(percent float64)

func (report percentReader) Write(text []byte) (int, error) {
	for _, match := range progressLine.FindAllSubmatch(text, -1) {
		if percent, err := strconv.ParseFloat(string(match[1]), 64); err == nil {
			report(percent)
		}
	}
	return len(text), nil
}
