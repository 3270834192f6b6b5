// Package hosts_test builds where people build: under odd accounts, in
// confinement, and from wrappers. The quick cases imitate each place with mounts
// and filters of their own. The slow ones use real engines, in a guest.
package hosts_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

func TestMain(m *testing.M) {
	if os.Args[0] == refuserName {
		refuseAndExec(os.Args[1], os.Args[2:])
	}
	site.Main(m)
}

func newSite(t *testing.T) *site.Site {
	s := site.New(t)
	s.Set("DIB_NO_TIMESTAMP", "1")
	return s
}

// tiny is a command line that builds image.tar.
func tiny(args ...string) []string {
	return slices.Concat([]string{"disk-image-create", "-n", "-t", "tar", "-o", "image", "tiny"}, args)
}

// host is a script by which root shapes a host that nothing else sees. It may
// change group, and set wrapper to a command that starts the account's.
type host string

func (h host) commandLine(s *site.Site, args []string) []string {
	script := "set -eu; PATH=$PATH:/usr/sbin:/sbin; group=$USER wrapper=()\n" + string(h) + `
		exec "${wrapper[@]}" setpriv --reuid "$USER" --regid "$group" --clear-groups env "$@"`
	return slices.Concat([]string{"unshare", "--mount", "--uts", "--wd", s.Dir, "bash", "-c", script, "-"}, args)
}

func asRoot(t *testing.T, s *site.Site) *site.Site {
	root := site.NewAsRoot(t)
	root.Env = s.Env
	return root
}

func (h host) run(t *testing.T, s *site.Site, args ...string) string {
	t.Helper()
	return asRoot(t, s).Run(h.commandLine(s, args)...)
}

func (h host) fail(t *testing.T, s *site.Site, args ...string) string {
	t.Helper()
	output, status := asRoot(t, s).Try(h.commandLine(s, args)...)
	if status == 0 {
		t.Fatalf("%q succeeded:\n%s", args, output)
	}
	return output
}

func expectOwners(t *testing.T, image site.Archive, want map[string]string) {
	t.Helper()
	for name, owner := range want {
		if got := fmt.Sprintf("%d:%d", image[name].Uid, image[name].Gid); got != owner || !image.Has(name) {
			t.Errorf("%s belongs to %s, want %s", name, got, owner)
		}
	}
}
