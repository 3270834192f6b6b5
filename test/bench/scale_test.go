package bench_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

// fill writes files of 43 KiB that compress to about a third, as a distribution's do.
func fill(b *testing.B, dir string, files int) {
	const perFolder, size = 100, 43 << 10
	random, content := rand.NewChaCha8([32]byte{}), make([]byte, size)
	for i := range files {
		folder := fmt.Sprintf("%s/some-package-%d/a-folder", dir, i/perFolder)
		fixture.Check(b, os.MkdirAll(folder, 0o755))
		for block := 0; block < size; block += 1 << 10 {
			_, _ = random.Read(content[block : block+333])
		}
		fixture.Check(b, os.WriteFile(fmt.Sprintf("%s/file-number-%d", folder, i), content, 0o644))
	}
}

var copyTime = regexp.MustCompile(`copied in (\d+) ms`)

func BenchmarkScale(b *testing.B) {
	for _, area := range []struct{ name, option string }{{"memory", "--min-tmpfs=2"}, {"disk", "--no-tmpfs"}} {
		b.Run(area.name, func(b *testing.B) {
			for _, files := range []int{17_000, 170_000} {
				buildLargeTree(b, area.name, area.option, files)
			}
		})
	}
}

func buildLargeTree(b *testing.B, area, option string, files int) {
	s := site.New(b)
	fill(b, s.Path("payload"), files)
	s.Element("large", site.Files{
		"extra-data.d/10-copy": site.Hook(`start=$(date +%s%3N)
			/bin/cp -r payload "$TMP_MOUNT_PATH/"
			echo "copied in $(($(date +%s%3N) - start)) ms"`),
		"install.d/10-one": site.Hook("touch /one"), "post-install.d/10-two": site.Hook("touch /two"),
	})
	s.Run("sync")
	cmd := s.Command("disk-image-create", "-n", option, "tiny", "large")
	start := time.Now()
	log, err := cmd.CombinedOutput()
	elapsed, copied := time.Since(start), copyTime.FindSubmatch(log)
	if err != nil || copied == nil {
		b.Fatalf("%v\n%s", err, log)
	}
	keepLog(b, fmt.Sprint("scale-", area, "-", files), string(log))
	inHook, _ := strconv.Atoi(string(copied[1]))
	fmt.Printf("%d files, work area in %s: %.1f s outside hooks, largest process %d MiB\n",
		files, area, elapsed.Seconds()-float64(inHook)/1000, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
	fixture.Check(b, os.RemoveAll(s.Dir))
}
