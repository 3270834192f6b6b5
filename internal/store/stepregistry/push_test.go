package stepregistry

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	v1 "github.com/opencontainers/image-spec/specs-go/v1"
)

func TestAManifestKeepsTheNewestResultsThatFit(t *testing.T) {
	for recordSize, want := range map[int]int{100: 8, 1_500_000: 2, 4_000_000: 0} {
		layers := make([]v1.Descriptor, 10)
		for i := range layers {
			layers[i] = v1.Descriptor{Size: int64(i), Annotations: map[string]string{recordAnnotation: strings.Repeat("x", recordSize)}}
		}
		var manifest v1.Manifest
		text, err := encodeManifest(v1.Descriptor{}, layers)
		if err == nil {
			err = json.Unmarshal(text, &manifest)
		}
		if len(manifest.Layers) != want || errors.Is(err, ErrTooLarge) != (want == 0) || want > 0 && manifest.Layers[want-1].Size != int64(want-1) {
			t.Errorf("records of %d bytes: %d layers, %v; want the first %d", recordSize, len(manifest.Layers), err, want)
		}
	}
}
