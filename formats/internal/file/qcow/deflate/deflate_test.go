package deflate

import (
	"bytes"
	"compress/flate"
	"io"
	"math/rand/v2"
	"os"
	"testing"
)

func roundTrip(t *testing.T, e *Encoder, data []byte) []byte {
	t.Helper()
	stream := e.Encode(data)
	got, err := io.ReadAll(flate.NewReader(bytes.NewReader(stream)))
	if err != nil || !bytes.Equal(got, data) {
		t.Fatalf("%d bytes came back as %d others: %v", len(data), len(got), err)
	}
	return stream
}

// mixture has noise from skewed alphabets, runs, and repeats from within and beyond the window.
func mixture(random *rand.Rand, size int) []byte {
	data := []byte{0}
	for len(data) < size {
		back, spread := 1+random.IntN(min(len(data), 1<<random.IntN(18))), random.Float64()*60
		for repeat, n := random.IntN(2) == 0, 1+random.IntN(1<<random.IntN(15)); n > 0; n-- {
			if repeat {
				data = append(data, data[len(data)-back])
			} else {
				data = append(data, byte(int(random.ExpFloat64()*spread)))
			}
		}
	}
	return data[:size]
}

func TestMixturesRoundTripWithinTheWindow(t *testing.T) {
	var reused Encoder
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		data := mixture(random, random.IntN(1<<(seed%22)))
		if !bytes.Equal(roundTrip(t, &reused, data), new(Encoder).Encode(data)) {
			t.Fatalf("seed %d: the stream depends on an earlier one", seed)
		}
		matches, _ := new(finder).scan(data, 0, len(data), nil, new(histogram))
		for _, m := range matches {
			if m.distance > window {
				t.Fatalf("seed %d: a match reaches back %d bytes", seed, m.distance)
			}
		}
	}
}

// Fibonacci's numbers make the deepest tree.
func TestCodesAreCompleteWithinTheLimit(t *testing.T) {
	counts := []uint32{1, 1}
	for len(counts) < 30 {
		counts = append(counts, counts[len(counts)-1]+counts[len(counts)-2])
		for _, limit := range []int{7, 15} {
			codes, share := make([]code, len(counts)), 0
			makeCodes(codes, counts, limit)
			for _, c := range codes {
				share += 1 << (limit - int(c.length))
			}
			if share != 1<<limit {
				t.Errorf("%d symbols fill %d of %d", len(counts), share, 1<<limit)
			}
		}
	}
}

func TestAProgramShrinksByAThird(t *testing.T) {
	program, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	if size := len(roundTrip(t, new(Encoder), program[:1<<20])); size > 2<<20/3 {
		t.Errorf("1 MiB of code takes %d bytes", size)
	}
}

func FuzzEncode(f *testing.F) {
	f.Add(mixture(rand.New(rand.NewPCG(1, 0)), 9000))
	f.Add([]byte("abcabcabcabcabcabcabcabc"))
	f.Fuzz(func(t *testing.T, data []byte) { roundTrip(t, new(Encoder), data) })
}
