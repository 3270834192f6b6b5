package builder

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/disk"
	"github.com/ingot/ingot/internal/host/hosttool"
	"github.com/ingot/ingot/internal/text/textfile"
)

// hostToolsFile lists the programs that an element's host-side hooks run. Each
// line is "PROGRAM[|OTHER] PACKAGE [VARIABLE...]"; setting any of the
// variables lifts the need.
const hostToolsFile = "element-host-tools"

// checkHost finds what would otherwise stop the build minutes into it.
func (p *plan) checkHost() {
	if p.layout != nil && p.outputs != nil && p.outputs.NeedsDisk() {
		p.problem(disk.CheckTools(p.layout))
	}
	for _, element := range p.members() {
		content, _ := fs.ReadFile(element.FS, hostToolsFile)
		for _, line := range textfile.Lines(content) {
			fields := strings.Fields(line.Text)
			if len(fields) < 2 {
				p.problem(fmt.Errorf("%s:%d: write a program, then its Debian package", element.Path(hostToolsFile), line.Number))
			} else if !slices.ContainsFunc(fields[2:], p.enabled) {
				p.problem(findAny(strings.Split(fields[0], "|"), fields[1], "the element "+element.Name))
			}
		}
	}
	p.checkWritable(p.workParent, "the work area", "TMP_DIR (TMPDIR wins over it)")
	p.checkWritable(nearestExisting(p.env["DIB_IMAGE_CACHE"]), "the cache", "--image-cache")
}

func findAny(programs []string, debianPackage, purpose string) (firstErr error) {
	for _, name := range slices.Backward(programs) {
		if firstErr = hosttool.Require(name, debianPackage, purpose); firstErr == nil {
			break
		}
	}
	return firstErr
}

func (p *plan) checkWritable(dir, role, option string) {
	if err := unix.Access(dir, unix.W_OK|unix.X_OK); err != nil {
		p.problem(fmt.Errorf("cannot write %s in %s: %w; choose another folder with %s", role, dir, err, option))
	}
}

func nearestExisting(path string) string {
	for {
		if _, err := os.Stat(path); !os.IsNotExist(err) || path == "/" {
			return path
		}
		path = filepath.Dir(path)
	}
}
