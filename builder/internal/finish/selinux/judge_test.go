package selinux

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/formats/tree"
)

var judgeTypes = map[tree.Type]string{
	tree.Regular: "file", tree.Directory: "dir", tree.Symlink: "lnk_file",
	tree.CharDevice: "chr_file", tree.BlockDevice: "blk_file", tree.FIFO: "pipe",
}

// judge compares each path's label, as each type of file, with libselinux's.
// No path may lead through a link on the host, which matchpathcon would follow.
func judge(t *testing.T, root rootfs.Root, paths []string) {
	t.Helper()
	policy, err := readPolicy(root, contextsFile)
	must(t, err)
	for kind, name := range judgeTypes {
		for some := range slices.Chunk(paths, 5000) {
			args := append([]string{"-n", "-N", "-m", name, "-f", string(root) + contextsFile}, some...)
			output, err := exec.Command("/usr/sbin/matchpathcon", args...).CombinedOutput()
			wanted := strings.Fields(string(output))
			if err != nil || len(wanted) != len(some) {
				t.Fatalf("matchpathcon, of the package selinux-utils: %v: %.500s", err, output)
			}
			for i, path := range some {
				if got, err := policy.lookup(path, kind); cmp.Or(got, noLabel) != wanted[i] || err != nil {
					t.Errorf("%s %q: got %q, %v; libselinux says %s", name, path, got, err, wanted[i])
				}
			}
		}
	}
}

func TestPrecedenceIsLibselinuxs(t *testing.T) {
	root := imageWith(t, map[string]string{
		"": `
			/.*                    u:r:default
			/                   -d u:r:root
			/t/exact\.conf         u:r:exact
			/t/exact\.conf      -l u:r:exact_link
			/t/deep/er/.*          u:r:deep_but_early
			/t(/.*)?               u:r:top
			/t/(.*/)?bin(/.*)?  -- u:r:bin
			/t/none/.*             <<none>>
			/t/none/kept        -d u:r:kept
			/t/dev/.*           -c u:r:char
			/t/dev/.*           -b u:r:block
			/t/dev/.*           -p u:r:pipe
			/t/dev/.*           -s u:r:socket
			/t/libs?               u:r:optional
			/t/slash/?             u:r:optional_slash
			/t/one/.               u:r:one_byte
			/t/one/..              u:r:two_bytes
			/t/either/a|.*/or      u:r:either
			/t/[[:digit:]]{2,3}    u:r:digits
			/t/home/.*             u:r:overruled
			.*/anywhere            u:r:anywhere`,
		".homedirs":  "/t/home/[^/]+ u:r:home\n/t/home/mine.* u:r:overruled\n",
		".local":     "/t/home/mine.* u:r:local\n/t/exact.* u:r:local_pattern\n",
		".subs":      "/u /overruled\n/u /v\n/jail /\nhalf-a-line\n",
		".subs_dist": "/v /t\n/v/deep /t/none\n/u /unused\n",
	})
	paths := []string{"/", "/t", "/tt", "/u", "/uu/bin", "/v/deep/a", "/jail", "/x/anywhere", "/x/or"}
	for _, name := range []string{
		"exact.conf", "exactXconf", "deep/er/a", "bin", "a/b/bin/c", "a\nb/bin", "none", "none/a", "none/kept", "dev/a", "lib", "libs", "slash",
		"one/a", "one/é", "one/\xff", "one/€", "either/abc", "x/or", "1", "12", "1234", "home/a", "home/a/b", "home/mine", "with space",
	} {
		paths = append(paths, "/t/"+name, "/u/"+name, "/v/"+name, "/jail/t/"+name)
	}
	judge(t, root, paths)
}

func TestRandomRulesMatchAsInLibselinux(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	path := func(pieces ...string) string {
		text := pick("/aa", "/ab")
		for range random.IntN(4) {
			text += pick(pieces...)
		}
		return text
	}
	for range 10 {
		var rules strings.Builder
		for i := range 60 {
			source := path("/a", "/b", `/a\.b`, "/a.b", "/[^/]+", "/ab?", "(/.*)?", "/(a|b)", "(/a)*", ".*", "/b+")
			fmt.Fprintln(&rules, source, pick("", "", "--", "-d", "-l"), pick(fmt.Sprint("u:r:t", i), fmt.Sprint("u:r:s", i), noLabel))
		}
		paths := make([]string, 200)
		for i := range paths {
			paths[i] = path("/a", "/b", "/ab", "/bb", "/a.b", "/axb")
		}
		judge(t, imageWith(t, map[string]string{"": rules.String()}), paths)
	}
}
