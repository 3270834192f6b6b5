package ingotcli

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/version"
)

func TestCommandLine(t *testing.T) {
	for _, name := range []string{"OS_CLOUD", "OS_AUTH_URL", "SUBNODES_SSH_KEY", "SSH_OPTIONS"} {
		t.Setenv(name, "")
	}
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"", 0, "enroll"},
		{"--version", 0, version.String()},
		{"enrol", exitUsage, `unknown command "enrol"`},
		{"enroll --bogus", exitUsage, "see ingot enroll --help"},
		{"enroll --roles None", exitUsage, "no hosts are listed"},
		{"enroll node1", exitUsage, "unexpected argument"},
		{"enroll --hosts node1", exitUsage, "ROLE=HOST"},
		{"enroll --hosts A=-V", exitUsage, "[USER@]HOST"},
		{"enroll --hosts A=x --hosts B=x", exitUsage, "listed twice"},
		{"enroll --hosts A=x --ssh-key absent", exitUsage, "the SSH key"},
		{"enroll --hosts A=x --ssh-options '", exitUsage, "--ssh-options"},
		{"enroll --hosts A=x", exitFailure, "OS_AUTH_URL is not set"},
	} {
		var output bytes.Buffer
		if got := Main(strings.Fields(c.args), &output, &output); got != c.status || !strings.Contains(output.String(), c.want) {
			t.Errorf("ingot %s: exit %d with %q; want %d with %q", c.args, got, &output, c.status, c.want)
		}
	}
}

func TestRolesFromVariablesAndFlags(t *testing.T) {
	t.Setenv("Compute_hosts", " a\tb\r")
	t.Setenv("COMPUTE_HOSTS", "old")
	t.Setenv("NETWORKER_HOSTS", "c")
	for want, flags := range map[string][]string{
		"[{Compute [a b]} {Networker [c]}] <nil>": nil,
		"[{X [d e f]}] <nil>":                     {"X=d,e", "X=f"},
	} {
		if got := fmt.Sprint(enrollRoles(flags, "Compute Networker")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
