package output

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"hash"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/internal/store/clusterstore"
)

const hashPieceSize = 1 << 20

type algorithm struct {
	name string
	new  func() hash.Hash
}

var (
	// digestAlgorithm is that of Digests.
	digestAlgorithm = algorithm{"sha256", sha256.New}
	algorithms      = []algorithm{{"md5", md5.New}, digestAlgorithm}
)

func (a algorithm) suffix() string { return "." + a.name }

func sumSuffixes() (suffixes []string) {
	for _, a := range algorithms {
		suffixes = append(suffixes, a.suffix())
	}
	return suffixes
}

// parseChecksum reads DIB_CHECKSUM.
func parseChecksum(text string) ([]algorithm, error) {
	words := distinctItems(text)
	switch strings.Join(words, ",") {
	case "", "0", "false", "no":
		return nil, nil
	case "1", "true", "yes":
		return algorithms, nil
	}
	var chosen []algorithm
	for _, word := range words {
		i := slices.IndexFunc(algorithms, func(a algorithm) bool { return a.name == word || a.name+"sum" == word })
		if i < 0 {
			return nil, fmt.Errorf("DIB_CHECKSUM names the unknown checksum %q; use 0, 1, md5, sha256 or md5,sha256", word)
		}
		chosen = append(chosen, algorithms[i])
	}
	return chosen, nil
}

// summer feeds several hashes at once, each on its own core.
type summer struct {
	hashes map[string]hash.Hash
	length int64
}

func newSummer(chosen []algorithm) *summer {
	s := &summer{hashes: map[string]hash.Hash{}}
	for _, a := range chosen {
		s.hashes[a.name] = a.new()
	}
	return s
}

func (s *summer) Write(data []byte) (int, error) {
	var group sync.WaitGroup
	for _, h := range s.hashes {
		group.Go(func() { h.Write(data) })
	}
	group.Wait()
	s.length += int64(len(data))
	return len(data), nil
}

func (s *summer) byName() map[string][]byte {
	sums := map[string][]byte{}
	for name, h := range s.hashes {
		sums[name] = h.Sum(nil)
	}
	return sums
}

// sumFile returns the chosen hashes of a job's file. A store keeps them, and the
// one for Digests, so that an image which comes again is not hashed again.
func (s *Set) sumFile(ctx context.Context, j *job, in input) (map[string][]byte, error) {
	known, missing := map[string][]byte{}, s.algorithms
	key := func(name string) clusterstore.Key { return sha256.Sum256(append(in.identity[:], name...)) }
	remembered := *in.identity != clusterstore.Key{}
	if remembered {
		missing = nil
		for _, a := range append(slices.Clip(s.algorithms), digestAlgorithm) {
			var found bool
			if known[a.name], found = in.store.Get(key(a.name), nil); !found {
				missing = append(missing, a)
			}
		}
	}
	if len(missing) == 0 {
		return known, nil
	}
	sums := newSummer(missing)
	if err := sums.readFile(ctx, j.image.Draft.File, s.progress("Checksumming "+filepath.Base(j.name))); err != nil {
		return nil, err
	}
	for name, sum := range sums.byName() {
		if known[name] = sum; remembered {
			in.store.Put(key(name), sum)
		}
	}
	return known, nil
}

// readFile hashes a file that was not written from front to back.
func (s *summer) readFile(ctx context.Context, file *os.File, progress sparse.Progress) error {
	m, err := sparse.Scan(file, 1)
	if err != nil {
		return err
	}
	zeros := make([]byte, hashPieceSize)
	skipTo := func(offset int64) error {
		for s.length < offset && ctx.Err() == nil {
			_, _ = s.Write(zeros[:min(hashPieceSize, offset-s.length)])
			progress(s.length, m.Size)
		}
		return ctx.Err()
	}
	err = m.Each(ctx, file, hashPieceSize, nil, func(offset int64, data []byte) error {
		if err := skipTo(offset); err != nil {
			return err
		}
		_, _ = s.Write(data)
		progress(s.length, m.Size)
		return nil
	})
	if err != nil {
		return err
	}
	return skipTo(m.Size)
}

var nameEscaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`)

// sumLine is what md5sum and sha256sum print for a file.
func sumLine(sum []byte, name string) string {
	if escaped := nameEscaper.Replace(name); escaped != name {
		return fmt.Sprintf("\\%x  %s\n", sum, escaped)
	}
	return fmt.Sprintf("%x  %s\n", sum, name)
}
