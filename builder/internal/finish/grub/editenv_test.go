package grub

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
)

func TestEditenvAgreesWithGRUBs(t *testing.T) {
	ours, theirs := filepath.Join(t.TempDir(), "ours"), filepath.Join(t.TempDir(), "theirs")
	shim := func(args ...string) *exec.Cmd {
		return exec.Command("bash", append([]string{"-euo", "pipefail", "shims/editenv.bash"}, args...)...)
	}
	output := func(cmd *exec.Cmd) string {
		text, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%q: %v\n%s", cmd.Args, err, text)
		}
		return string(text)
	}
	for _, args := range [][]string{
		{"set", "saved_entry=a b", "empty=", "kernelopts=root=LABEL=x ro"},
		{"set", `odd=back\slash`, "lines=one\ntwo", "saved_entry=ü$x*"},
		{"unset", "empty", "absent"},
		{"list"},
		{"create"},
	} {
		output(shim(append([]string{ours}, args...)...))
		output(exec.Command("grub-editenv", append([]string{theirs}, args...)...))
		want := output(exec.Command("grub-editenv", theirs, "list"))
		for _, list := range []*exec.Cmd{exec.Command("grub-editenv", ours, "list"), shim(ours, "list"), shim(theirs, "list")} {
			if got := output(list); got != want {
				t.Errorf("after %q, %q prints %q, want %q", args, list.Args, got, want)
			}
		}
		block, err := os.ReadFile(ours)
		fixture.Check(t, err)
		if len(block) != 1024 || !regexp.MustCompile(`\n#+$`).Match(block) {
			t.Errorf("after %q, the block is %q", args, block)
		}
	}
}
