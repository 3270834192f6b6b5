package refreshconfig

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/internal/elementfile/runparts"
	"github.com/ingot/ingot/internal/host/capture"
	"github.com/ingot/ingot/internal/text/textfile"
)

// sourceScript sources its arguments and writes the exported variables to descriptor 3.
const sourceScript = `set -euo pipefail
for ingot_file; do source "$ingot_file" 3>&-; done
command -p env -0 >&3`

// sourceEnvironment returns the environment after bash has sourced the folder's
// files, or nil, which means ours, if there are none.
func sourceEnvironment(ctx context.Context, dir string) ([]string, error) {
	files, err := runparts.List(dir, runparts.EnvironmentName, fs.FileMode.IsRegular)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	for i, name := range files {
		file := filepath.Join(dir, name)
		files[i] = file
		if raw, err := os.ReadFile(file); err == nil && !bytes.Equal(raw, textfile.Clean(raw)) {
			return nil, fmt.Errorf("%s has CRLF line ends or a byte order mark; save it as UTF-8 with LF", file)
		}
	}
	dump, err := capture.NewFile()
	if err != nil {
		return nil, err
	}
	defer dump.Close()
	cmd := exec.Command("bash", append([]string{"-c", sourceScript, "os-refresh-config"}, files...)...)
	cmd.ExtraFiles = []*os.File{dump.File}
	if err := run(ctx, dir, cmd); err != nil {
		return nil, err
	}
	variables, err := dump.Text()
	if err == nil && variables == "" {
		err = fmt.Errorf("a file in %s calls exit; use return, since it is sourced", dir)
	}
	return strings.Split(strings.TrimSuffix(variables, "\x00"), "\x00"), err
}
