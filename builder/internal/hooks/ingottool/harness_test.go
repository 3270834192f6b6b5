package ingottool_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ingot/ingot/builder/internal/hooks/ingottool"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

// makeTemplate copies bash and some coreutils into a root folder. The image has
// nothing else, which proves that the elements need no awk, find, rsync or Python.
const makeTemplate = `
mkdir -p "$0"/{usr/bin,usr/lib,usr/lib64,etc,dev,tmp} && cd "$0" && ln -s usr/{bin,lib,lib64} . && ln -s bash bin/sh
programs=$(type -P bash cat chmod cp dirname install ln mkdir rm sort stat tr)
cp $programs usr/bin
ldd $programs | grep -o '/[^ ]* (' | tr -d '(' | sort -u | while read -r library; do
    mkdir -p ".${library%/*}" && cp "$library" ".$library"
done`

// template is an image to copy, and toolDir holds ingot-tool.
var template, toolDir string

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "ingot-tool" {
		os.Exit(ingottool.Main(os.Args[1:]))
	}
	scratch, err := os.MkdirTemp("", "tools-test")
	if err == nil {
		err = prepare(scratch)
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		fmt.Println(err)
	}
	os.RemoveAll(scratch)
	os.Exit(status)
}

func prepare(scratch string) error {
	template, toolDir = filepath.Join(scratch, "image"), scratch
	if out, err := exec.Command("bash", "-ec", makeTemplate, template).CombinedOutput(); err != nil {
		return fmt.Errorf("make the test image: %w: %s", err, out)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return os.Symlink(self, filepath.Join(toolDir, "ingot-tool"))
}

// build runs real hooks on a tiny image. It stands in for the builder, and its
// install-packages only logs its arguments to /packages.
type build struct {
	t                  *testing.T
	work, image, hooks string
	env                []string
}

// newBuild resolves "os" and request among files and the library.
func newBuild(t *testing.T, files fixture.Files, request string, env ...string) *build {
	t.Helper()
	all := fixture.Files{
		"os/element-provides":     "operating-system",
		"os/bin/install-packages": "#!/bin/bash\n(IFS=,; echo \"$*\") >>/packages\n",
	}
	maps.Copy(all, files)
	path := all.Dir(t)
	if _, err := os.Stat(filepath.Join(path, "overrides")); err == nil {
		path = filepath.Join(path, "overrides") + ":" + path
	}
	catalog, err := elements.Open(path)
	fixture.Check(t, err)
	set, err := catalog.Resolve(strings.Fields("os " + request))
	fixture.Check(t, err)

	b := &build{t: t, work: fixture.Files{}.Dir(t)}
	b.image = filepath.Join(b.work, "mnt")
	b.hooks = filepath.Join(b.image, "tmp/in_target.d")
	fixture.Check(t, exec.Command("cp", "-al", template, b.image).Run())
	fixture.Check(t, set.Merge(b.hooks))
	var names []string
	for _, element := range set.Elements {
		names = append(names, element.Name)
	}
	b.env = append([]string{
		"ELEMENTS_PATH=" + path, "IMAGE_ELEMENT=" + strings.Join(names, " "), "IMAGE_NAME=my image",
		"TMP_MOUNT_PATH=" + b.image, "TMP_HOOKS_PATH=" + b.hooks, "DIB_IMAGE_CACHE=" + filepath.Join(b.work, "cache"),
		"HOME=" + b.work, "ARCH=amd64", "DISTRO_NAME=debian", "DIB_RELEASE=trixie", "DIB_INIT_SYSTEM=systemd",
	}, env...)
	return b
}

type result struct {
	output string
	status int
}

func (b *build) bash(inImage bool, script string, args ...string) result {
	cmd := exec.Command("/bin/bash", append([]string{"-euc", script, "bash"}, args...)...)
	cmd.Dir, cmd.Env = b.work, append([]string{"PATH=" + toolDir + ":" + os.Getenv("PATH")}, b.env...)
	if inImage {
		cmd.Dir, cmd.Env[0] = "/", "PATH=/usr/local/bin:/usr/bin"
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Chroot:      b.image,
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
	}
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Run(); cmd.ProcessState == nil {
		return result{err.Error(), -1}
	}
	return result{output.String(), cmd.ProcessState.ExitCode()}
}

func (b *build) onHost(script string, args ...string) result { return b.bash(false, script, args...) }
func (b *build) inImage(script string) result                { return b.bash(true, script) }

// try runs every phase, and stops at a failure. Host-side hooks get an
// unfriendly umask.
func (b *build) try() result {
	var all result
	for _, phase := range elements.Phases {
		hooks, err := elements.Hooks(filepath.Join(b.hooks, phase.Dir()), "")
		if err != nil {
			return result{err.Error(), -1}
		}
		root, umask := b.hooks, "077"
		if phase.InChroot {
			root, umask = "/tmp/in_target.d", "022"
		}
		last := b.bash(phase.InChroot, `umask $1; shopt -s nullglob
			for file in "$2"/environment.d/*; do source "$file"; done
			for hook in "${@:4}"; do "$2/$3/$hook"; done`, append([]string{umask, root, phase.Dir()}, hooks...)...)
		if all = (result{all.output + last.output, last.status}); all.status != 0 {
			break
		}
	}
	return all
}

// run is try for a build that must succeed. It returns the log.
func (b *build) run() string {
	b.t.Helper()
	got := b.try()
	got.expect(b.t, 0)
	return got.output
}

func (r result) expect(t *testing.T, status int, mentions ...string) {
	t.Helper()
	if r.status != status {
		t.Fatalf("exit status %d, want %d:\n%s", r.status, status, r.output)
	}
	fixture.Mentions(t, r.output, mentions...)
}

func (r result) expectOutput(t *testing.T, want string) {
	t.Helper()
	if r.status != 0 || r.output != want {
		t.Errorf("exit status %d with %q, want %q", r.status, r.output, want)
	}
}
