// Package judge lets tests make disks and have independent tools read outputs.
package judge

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ingot/ingot/internal/host/hosttool"
)

var packages = map[string]string{
	"qemu-img":   "qemu-utils",
	"unsquashfs": "squashfs-tools",
	"md5sum":     "coreutils",
	"sha256sum":  "coreutils",
	"tar":        "tar",
	"skopeo":     "skopeo",
}

// Run returns what a tool prints, and fails the test if it fails or is missing.
func Run(t testing.TB, tool string, args ...string) string {
	t.Helper()
	Must(t, hosttool.Require(tool, packages[tool], "this test"))
	cmd := exec.CommandContext(t.Context(), tool, args...)
	cmd.Env = append(os.Environ(), "TZ=UTC", "LC_ALL=C.UTF-8")
	printed, err := hosttool.Run(t.Context(), cmd)
	if err != nil {
		t.Fatalf("%q: %v", cmd.Args, err)
	}
	return printed
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Read returns a file's content.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	Must(t, err)
	return data
}

// Create returns an empty file that lasts as long as the test.
func Create(t testing.TB, name string) *os.File {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), name))
	Must(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

// SameDisk fails the test unless qemu-img reads image as the raw disk.
func SameDisk(t testing.TB, raw, format, image string) {
	t.Helper()
	Run(t, "qemu-img", "compare", "-f", "raw", "-F", format, raw, image)
}

// Disk makes a sparse disk with runs of up to maxRun bytes of noise, text and
// written zeros, at unaligned places. Its last byte is set.
func Disk(t testing.TB, rng *rand.Rand, size int64, runs int, maxRun int64) *os.File {
	t.Helper()
	disk := Create(t, "disk.raw")
	for range runs {
		offset := rng.Int64N(size)
		data := make([]byte, 1+rng.Int64N(min(maxRun, size-offset)))
		alphabet := []uint32{256, 256, 5, 1}[rng.IntN(4)]
		for i := range data {
			data[i] = byte(rng.Uint32() % alphabet)
		}
		_, err := disk.WriteAt(data, offset)
		Must(t, err)
	}
	_, err := disk.WriteAt([]byte{1}, size-1)
	Must(t, err)
	return disk
}
