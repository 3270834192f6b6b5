// Package faults_test does to builds what shared hosts and real users do, on
// the offline base tiny.
package faults_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestMain(m *testing.M) { site.Main(m) }

// newSite makes builds repeatable, so that the right output is known to the byte.
func newSite(t *testing.T, create func(testing.TB) *site.Site) *site.Site {
	s := create(t)
	s.Set("SOURCE_DATE_EPOCH", "1750000000")
	s.Set("DIB_BLOCK_DEVICE_CONFIG", smallDisk)
	s.Set("DIB_IMAGE_CACHE", s.Path("cache"))
	s.Set("DIB_NO_TIMESTAMP", "1")
	s.Write("out", nil)
	s.Write("cache", nil)
	return s
}

const smallDisk = `
- local_loop: {name: image0, size: 32MiB}
- mkfs: {name: root, base: image0, type: ext4, opts: -J size=4, mount: {mount_point: /}}
`

// tiny is a command line that builds out/image.tar, unless args say otherwise.
func tiny(args ...string) []string {
	return slices.Concat([]string{"disk-image-create", "-n", "-t", "tar", "-o", "out/image", "tiny"}, args)
}

// onOwnHost runs a command of the site after root has run setup, with mounts and
// a host name that nothing else sees.
func onOwnHost(t *testing.T, s *site.Site, setup string, args ...string) (string, int) {
	t.Helper()
	root := site.NewAsRoot(t)
	root.Env = s.Env
	script := "set -e; PATH=$PATH:/usr/sbin:/sbin\n" + setup + `
		exec setpriv --reuid "$USER" --regid "$USER" --clear-groups env "$@"`
	return root.Try(slices.Concat([]string{"unshare", "--mount", "--uts", "--wd", s.Dir, "bash", "-c", script, "-"}, args)...)
}

// digests maps each file below a folder to the hash of its content.
func digests(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	fixture.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if entry.Name() == buildrecord.FilesName {
			content = withoutElements(content)
		}
		found[strings.TrimPrefix(path, dir+"/")] = fmt.Sprintf("%x", sha256.Sum256(content))
		return err
	}))
	return found
}

// withoutElements unpacks a record's list of files, less what only a build with the cache knows.
func withoutElements(packed []byte) []byte {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return packed
	}
	list, err := io.ReadAll(reader)
	if err != nil {
		return packed
	}
	return regexp.MustCompile(`,"element":"[^"]*"`).ReplaceAll(list, nil)
}

// expectAllTheCallers fails the test if the account could not delete its own site.
func expectAllTheCallers(t *testing.T, s *site.Site) {
	t.Helper()
	fixture.Check(t, filepath.WalkDir(s.Dir, func(path string, _ fs.DirEntry, err error) error {
		var st syscall.Stat_t
		if s.UID != 0 && syscall.Lstat(path, &st) == nil && int(st.Uid) != s.UID {
			t.Errorf("%s belongs to %d", path, st.Uid)
		}
		return err
	}))
}

func expectFailure(t *testing.T, output string, status int, wanted ...string) {
	t.Helper()
	if status == 0 {
		t.Errorf("the build succeeded:\n%s", output)
	}
	site.Contains(t, output, wanted...)
}
