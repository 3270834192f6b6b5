// Package bench_test measures whole builds. docs/performance.md has the results.
package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/registry"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestMain(m *testing.M) { site.Main(m) }

const upstream = "/usr/bin/disk-image-create"

func prepare(s *site.Site) *site.Site {
	s.Set("DIB_RELEASE", "bookworm")
	writeSmall(s, 1)
	return s
}

// writeSmall writes an element whose last hook makes this many files.
func writeSmall(s *site.Site, files int) {
	s.Element("small", site.Files{
		"element-deps":            "package-installs\n",
		"package-installs.yaml":   "less:\n",
		"post-install.d/50-small": site.Hook(fmt.Sprintf("for i in {1..%d}; do echo $i >/etc/small-$i; done", files)),
	})
}

// keepLog writes to the folder BENCH_LOGS, if that is set.
func keepLog(b *testing.B, name, log string) {
	if dir := os.Getenv("BENCH_LOGS"); dir != "" {
		fixture.Check(b, os.WriteFile(filepath.Join(dir, name+".log"), []byte(log), 0o644))
	}
}

func timeBuild(b *testing.B, name string, s *site.Site, program string, options ...string) (elapsed time.Duration, size int64) {
	s.Run("sync")
	start := time.Now()
	log := s.Run(append([]string{program, "-o", "image", "debian-minimal", "small"}, options...)...)
	elapsed = time.Since(start)
	keepLog(b, name, log)
	info, err := os.Stat(s.Path("image.qcow2"))
	fixture.Check(b, err)
	return elapsed, info.Size()
}

func BenchmarkAgainstUpstream(b *testing.B) {
	theirs := prepare(site.NewAsRoot(b))
	mirrors := strings.Fields(theirs.Run(site.Checkout() + "/elements/library/debian-minimal/find-debian-mirrors"))
	theirs.Set("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")
	theirs.Set("DIB_DISTRIBUTION_MIRROR", mirrors[0])
	theirs.Set("DIB_DEBIAN_SECURITY_MIRROR", mirrors[1])
	theirs.Set("DIB_DEBIAN_SECURITY_SUBPATH", "-security")
	coldBaseline, size := timeBuild(b, "upstream-cold", theirs, upstream)
	warmBaseline, _ := timeBuild(b, "upstream-again", theirs, upstream)
	fmt.Printf("diskimage-builder: cold %.1f s, again %.1f s, %d bytes\n", coldBaseline.Seconds(), warmBaseline.Seconds(), size)

	measure := func(name string, baseline time.Duration, s *site.Site, options ...string) {
		elapsed, size := timeBuild(b, name, s, "disk-image-create", options...)
		fmt.Printf("%s: %.1f s, %.1f times as fast, %d bytes\n", name, elapsed.Seconds(), baseline.Seconds()/elapsed.Seconds(), size)
	}
	ours := prepare(site.New(b))
	measure("cold", coldBaseline, ours)
	writeSmall(ours, 2)
	measure("edited", warmBaseline, ours)
	measure("unchanged", warmBaseline, ours)

	server, fresh := registry.Start(b), prepare(site.New(b))
	for _, s := range []*site.Site{ours, fresh} {
		s.Write("home/.docker", site.Files{"config.json": registry.AuthFile(server.Host, registry.Password)})
	}
	measure("unchanged-and-push", warmBaseline, ours, "--cache-to", server.Host+"/cache")
	measure("fresh-runner", coldBaseline, fresh, "--cache-from", server.Host+"/cache")

	// The peer needs partitions on loop devices for this, so its time is that without.
	bootable := []string{"vm", "block-device-efi"}
	measure("vm-after-the-plain-image", coldBaseline, ours, bootable...)
	writeSmall(ours, 3)
	measure("vm-edited", warmBaseline, ours, bootable...)
}
