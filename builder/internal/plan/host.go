package plan

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/builder/internal/plan/agentbinary"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/formats/disk"
	"github.com/ingot/ingot/internal/host/hosttool"
	"github.com/ingot/ingot/internal/text/textfile"
)

// hostToolsFile lists the programs that an element's host-side hooks run. Each
// line is "PROGRAM[|OTHER] PACKAGE [VARIABLE...]"; setting any of the
// variables lifts the need.
const hostToolsFile = "element-host-tools"

// Host is what the build takes from this host.
type Host struct {
	// Emulator is qemu-user, if the host cannot run the image's programs.
	Emulator string
	// Agent is the node agent's binary, if the image gets one.
	Agent string
	// WorkParent is the folder in which the work folder is made.
	WorkParent string
	// OnDisk keeps the work areas out of memory. So does less than twice MinMemory.
	OnDisk    bool
	MinMemory int64
}

func (p *planner) readWorkArea() {
	env := p.Call.Env
	p.Host.WorkParent, _ = filepath.Abs(cmp.Or(env["TMPDIR"], env["TMP_DIR"], "/tmp"))
	p.Host.OnDisk = p.setting(switchText(p.request.NoTmpfs), "DIB_NO_TMPFS", "0") != "0"
	p.Host.MinMemory, _ = p.amount(p.request.MinTmpfs, number{flag: "--min-tmpfs", variable: "DIB_MIN_TMPFS", fallback: "2", unit: "GiB", unitSize: gibibyte})
}

// planHost finds what would otherwise stop the build minutes into it.
func (p *planner) planHost() {
	var err error
	p.Host.Emulator, err = chroot.FindEmulator(p.Arch)
	p.problem(err)
	p.findAgent()
	p.hideHostName()
	if p.Disk.Layout != nil && p.Disk.Needed {
		p.problem(disk.CheckTools(p.Disk.Layout))
	}
	p.checkHostTools()
	p.checkWritable(p.Host.WorkParent, "the work area", "TMP_DIR (TMPDIR wins over it)")
	p.checkWritable(nearestExisting(p.Cache.Dir), "the cache", "--image-cache")
}

// hideHostName gives hooks the sandbox's name where a container engine or a
// login shell has exported the host's. Any other value is the user's own.
func (p *planner) hideHostName() {
	if name, err := os.Hostname(); err == nil && p.Env["HOSTNAME"] == name {
		p.Env["HOSTNAME"] = "localhost"
	}
}

func (p *planner) findAgent() {
	const element = "ingot-agent"
	if !p.Has(element) {
		return
	}
	self, err := os.Executable()
	if err == nil {
		p.Host.Agent, err = agentbinary.Find(filepath.Dir(self), p.Arch)
	}
	if err != nil {
		p.problem(fmt.Errorf("element %s: %w", element, err))
	}
}

func (p *planner) checkHostTools() {
	isSet := func(variable string) bool { return cmp.Or(p.Env[variable], "0") != "0" }
	for _, element := range p.members() {
		content, _ := fs.ReadFile(element.FS, hostToolsFile)
		for _, line := range textfile.Lines(content) {
			fields := strings.Fields(line.Text)
			if len(fields) < 2 {
				p.problem(fmt.Errorf("%s:%d: write a program, then its Debian package", element.Path(hostToolsFile), line.Number))
			} else if !slices.ContainsFunc(fields[2:], isSet) {
				p.problem(findAny(strings.Split(fields[0], "|"), fields[1], "the element "+element.Name))
			}
		}
	}
}

func findAny(programs []string, debianPackage, purpose string) (firstErr error) {
	for _, name := range slices.Backward(programs) {
		if firstErr = hosttool.Require(name, debianPackage, purpose); firstErr == nil {
			break
		}
	}
	return firstErr
}

func (p *planner) checkWritable(dir, role, option string) {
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
