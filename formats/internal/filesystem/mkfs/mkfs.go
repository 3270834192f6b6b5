// Package mkfs is what the filesystem writers share: the description of one
// job, and a way to run the host's tools so that nothing of the host shows in
// the result.
package mkfs

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/formats/internal/filesystem/subtree"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/internal/host/hosttool"
)

// Job is one filesystem to write. A writer puts its metadata in Volume, and
// only says where the content of files goes.
type Job struct {
	layout.Filesystem
	Volume     *os.File // of Size bytes, all zeros so far
	Size       int64
	DiskOffset int64 // where the filesystem starts, or 0 if it is scattered
	SectorSize int64

	Content *subtree.Part // with at least a root
	WorkDir string        // empty, and this job's alone
	Time    time.Time     // of creation, and of every access and change
	// Packed is set when the files did not fit with room between them.
	Packed bool

	source  *extent.Source
	content extent.List
}

// Command is one run of a host tool.
type Command struct {
	Tool   string
	Args   []string
	Env    []string // beyond the fixed locale and time zone
	Dir    string
	Stdout io.Writer // nil discards it
}

// Run runs the command and returns what it wrote to standard error.
func (c Command) Run(ctx context.Context) (string, error) {
	program, err := hosttool.Find(c.Tool)
	if err != nil {
		return "", err
	}
	if c.Stdout == nil {
		// Cheaper than a pipe, for debugfs echoes every command.
		null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
		if err != nil {
			return "", err
		}
		defer null.Close()
		c.Stdout = null
	}
	cmd := exec.CommandContext(ctx, program, c.Args...)
	cmd.Dir, cmd.Stdout = c.Dir, c.Stdout
	cmd.Env = append([]string{"LC_ALL=C", "TZ=UTC"}, c.Env...)
	if libraries, set := os.LookupEnv("LD_LIBRARY_PATH"); set {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+libraries)
	}
	var stderr string
	withoutSync(func() { stderr, err = hosttool.Run(ctx, cmd) })
	return stderr, err
}

// Summary returns the first lines of a tool's complaints.
func Summary(output string) string {
	const most = 8
	lines := strings.SplitN(strings.TrimSpace(output), "\n", most+1)
	return strings.Join(lines[:min(len(lines), most)], "\n")
}
