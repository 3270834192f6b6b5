package qcow2_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/ingot/ingot/formats/qcow2"
	"github.com/ingot/ingot/internal/testkit/judge"
)

func write(t *testing.T, disk *os.File, options qcow2.Options) string {
	t.Helper()
	out := judge.Create(t, "image.qcow2")
	judge.Must(t, qcow2.Write(t.Context(), out, disk, options))
	return out.Name()
}

// roundTrip also fails on leaked clusters, for which check exits with 3.
func roundTrip(t *testing.T, disk *os.File, options qcow2.Options) string {
	t.Helper()
	image := write(t, disk, options)
	judge.Run(t, "qemu-img", "check", "-f", "qcow2", image)
	judge.SameDisk(t, disk.Name(), "qcow2", image)
	return image
}

func TestRandomDisksRoundTrip(t *testing.T) {
	for seed := range uint64(39) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			options := qcow2.Options{
				Compression: qcow2.Compression(seed % 3),
				ClusterSize: 512 << (seed % 13),
				Workers:     1 + rng.IntN(4),
			}
			if options.Compression != qcow2.Zstd {
				options.Version = 2 + rng.IntN(2)
			}
			size := 1 + rng.Int64N(1<<(12+rng.IntN(16)))
			roundTrip(t, judge.Disk(t, rng, size, rng.IntN(12), 400<<10), options)
		})
	}
}

// With 512-byte clusters a refcount block covers 256 of them, so these sizes
// cross the point where the counts need a block to count themselves.
func TestRefcountsCoverThemselves(t *testing.T) {
	disk := judge.Create(t, "disk.raw")
	for clusters := 244; clusters < 254; clusters++ {
		_, err := disk.WriteAt(bytes.Repeat([]byte{1}, clusters*512), 0)
		judge.Must(t, err)
		roundTrip(t, disk, qcow2.Options{Compression: qcow2.None, ClusterSize: 512})
	}
}

func TestMixedClustersWasteLittle(t *testing.T) {
	const clusterSize, clusters = 64 << 10, 300
	data := make([]byte, clusters*clusterSize)
	noise := rand.NewChaCha8([32]byte{})
	for i := 0; i < clusters; i += 2 {
		_, _ = noise.Read(data[i*clusterSize : (i+1)*clusterSize+1])
	}
	disk := judge.Create(t, "disk.raw")
	_, err := disk.Write(data)
	judge.Must(t, err)
	if size := len(judge.Read(t, roundTrip(t, disk, qcow2.Options{}))); size > (clusters/2+8)*clusterSize {
		t.Errorf("%d clusters of noise take %d bytes", clusters/2, size)
	}
}

func TestEmptyAndHugeDisks(t *testing.T) {
	empty := judge.Create(t, "empty.raw")
	roundTrip(t, empty, qcow2.Options{})
	judge.Must(t, empty.Truncate(1<<30))
	roundTrip(t, empty, qcow2.Options{})

	huge := judge.Disk(t, rand.New(rand.NewPCG(1, 0)), 1<<40, 5, 1<<10)
	roundTrip(t, huge, qcow2.Options{})
	err := qcow2.Write(t.Context(), empty, huge, qcow2.Options{ClusterSize: 512})
	if err == nil || !strings.Contains(err.Error(), "cluster_size") {
		t.Errorf("a table too large for QEMU gives %v", err)
	}
}

func TestBytesDependOnContentAlone(t *testing.T) {
	holey := judge.Disk(t, rand.New(rand.NewPCG(2, 0)), 16<<20, 40, 400<<10)
	full := judge.Create(t, "full.raw")
	_, err := full.Write(judge.Read(t, holey.Name()))
	judge.Must(t, err)
	for _, compression := range []qcow2.Compression{qcow2.Deflate, qcow2.Zstd} {
		want := judge.Read(t, write(t, holey, qcow2.Options{Compression: compression, Workers: 1}))
		for workers, disk := range map[int]*os.File{2: full, 7: holey} {
			if !bytes.Equal(want, judge.Read(t, write(t, disk, qcow2.Options{Compression: compression, Workers: workers}))) {
				t.Errorf("compression %d: %d workers on %s give other bytes", compression, workers, disk.Name())
			}
		}
	}
}

func TestQemuSeesTheOptions(t *testing.T) {
	disk := judge.Disk(t, rand.New(rand.NewPCG(3, 0)), 1<<20+1, 0, 0)
	for want, options := range map[string]qcow2.Options{
		"1049088 65536 1.1 zlib":  {},
		"1049088 65536 0.10 zlib": {Version: 2},
		"1049088 4096 1.1 zstd":   {Compression: qcow2.Zstd, ClusterSize: 4096},
	} {
		var info struct {
			Size        int64 `json:"virtual-size"`
			ClusterSize int64 `json:"cluster-size"`
			Specific    struct {
				Data struct {
					Compat      string
					Compression string `json:"compression-type"`
				}
			} `json:"format-specific"`
		}
		judge.Must(t, json.Unmarshal([]byte(judge.Run(t, "qemu-img", "info", "--output=json", write(t, disk, options))), &info))
		if got := fmt.Sprint(info.Size, info.ClusterSize, " ", info.Specific.Data.Compat, " ", info.Specific.Data.Compression); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

type fullFile struct{}

var errFull = errors.New("full")

func (fullFile) WriteAt([]byte, int64) (int, error) { return 0, errFull }

func TestFailuresEndTheWrite(t *testing.T) {
	disk := judge.Disk(t, rand.New(rand.NewPCG(4, 0)), 32<<20, 40, 200<<10)
	if err := qcow2.Write(t.Context(), fullFile{}, disk, qcow2.Options{}); !errors.Is(err, errFull) {
		t.Errorf("a full file gives %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := qcow2.Write(ctx, judge.Create(t, "out"), disk, qcow2.Options{Progress: func(int64, int64) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gives %v", err)
	}
	err = qcow2.Write(t.Context(), judge.Create(t, "out"), disk, qcow2.Options{Workers: 1, Progress: func(int64, int64) { _ = disk.Truncate(0) }})
	if err == nil || !strings.Contains(err.Error(), "shrank") {
		t.Errorf("a shrinking disk gives %v", err)
	}
}

// qemu-img accepts longer distances than its window, so it cannot judge this:
// noise that repeats just beyond the window must not shrink.
func TestDeflateStaysInItsWindow(t *testing.T) {
	for period, wantCompressed := range map[int]bool{4000: true, 4097: false} {
		noise := make([]byte, period)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		disk := judge.Create(t, "disk.raw")
		_, err := disk.Write(bytes.Repeat(noise, 17)[:64<<10])
		judge.Must(t, err)
		image := judge.Read(t, roundTrip(t, disk, qcow2.Options{}))
		data := image[2<<16 : 3<<16] // after the header and the L1 table
		if compressed := bytes.Count(data, []byte{0}) > len(data)/2; compressed != wantCompressed {
			t.Errorf("period %d: compressed %t", period, compressed)
		}
	}
}
