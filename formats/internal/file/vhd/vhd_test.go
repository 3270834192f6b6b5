package vhd

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/internal/testkit/judge"
)

func extents(t *testing.T, raw *os.File) *extent.Disk {
	disk, err := extent.FromRaw(raw)
	judge.Must(t, err)
	return disk
}

func TestRandomDisksRoundTrip(t *testing.T) {
	for seed := range uint64(8) {
		rng := rand.New(rand.NewPCG(seed, 0))
		disk, out := judge.Disk(t, rng, 1+rng.Int64N(1<<(12+3*seed)), rng.IntN(5), 1<<20), judge.Create(t, "a.vhd")
		judge.Must(t, Write(t.Context(), out, extents(t, disk), time.Unix(0, 0), nil))
		judge.SameDisk(t, disk.Name(), "vpc", out.Name())
	}
}

// The figures are those that diskimage-builder's developer guide shows for a
// disk of this size from vhd-util.
func TestLayoutMatchesXen(t *testing.T) {
	disk, out := judge.Disk(t, rand.New(rand.NewPCG(0, 0)), 17477591040, 0, 0), judge.Create(t, "a.vhd")
	judge.Must(t, Write(t.Context(), out, extents(t, disk), time.Now(), nil))
	data := judge.Read(t, out.Name())
	var f footer
	var b batmapHeader
	judge.Must(t, binary.Read(bytes.NewReader(data), binary.BigEndian, &f))
	judge.Must(t, binary.Read(bytes.NewReader(data[35840-512:]), binary.BigEndian, &b))
	if f.CurrentSize != 17477664768 || f.Geometry != (geometry{33865, 16, 63}) || !bytes.HasSuffix(data, data[:footerSize]) {
		t.Errorf("footer %+v", f)
	}
	if sum := binary.BigEndian.Uint32(data[footerSize+headerChecksumOffset:]); sum != 0xfffff3c9 {
		t.Errorf("header checksum %#x", sum)
	}
	// Only block 8333 is stored: bit 5 of its byte, counted from the top.
	if want := (batmapHeader{[8]byte([]byte("tdbatmap")), 35840, 3, 0x00010002, ^uint32(4)}); b != want || data[35840+8333/8] != 4 {
		t.Errorf("batmap %+v", b)
	}
}

func TestTooLargeADiskIsRefused(t *testing.T) {
	disk := judge.Create(t, "disk")
	judge.Must(t, disk.Truncate(maxSize+1))
	if err := Write(t.Context(), judge.Create(t, "a.vhd"), extents(t, disk), time.Now(), nil); err == nil || !strings.Contains(err.Error(), "2040 GiB") {
		t.Errorf("got %v", err)
	}
}
