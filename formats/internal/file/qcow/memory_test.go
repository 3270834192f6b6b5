package qcow

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/internal/testkit/judge"
)

// Clusters and hashes that a store has from an earlier release are used as they
// are, so a writer that gives other bytes must not find them.
func TestRevisionCoversTheBytes(t *testing.T) {
	const want = "1 77cfb3d6aaf1996e"
	raw, out, r := judge.Create(t, "disk.raw"), judge.Create(t, "image.qcow2"), rand.New(rand.NewPCG(1, 1))
	var content []byte
	for len(content) < 1<<20 {
		content = fmt.Append(content, r.Uint64N(1<<(len(content)>>15+1)), " ")
	}
	for range 200 << 10 {
		content = append(content, byte(r.Uint32()))
	}
	_, err := raw.WriteAt(content, 100<<10)
	judge.Must(t, err)
	disk, err := extent.FromRaw(raw)
	judge.Must(t, err)
	_, err = Write(t.Context(), out, disk, Options{})
	judge.Must(t, err)
	if got := fmt.Sprintf("%d %.8x", revision, sha256.Sum256(judge.Read(t, out.Name()))); got != want {
		t.Errorf("the revision and the image's hash are %q, not %q; raise the first whenever the second changes", got, want)
	}
}
