package output

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"hash"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/ingot/ingot/formats/internal/sparse"
)

const hashPieceSize = 1 << 20

type algorithm struct {
	name string
	new  func() hash.Hash
}

var algorithms = []algorithm{{"md5", md5.New}, {"sha256", sha256.New}}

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
	hashes []hash.Hash
	length int64
}

func newSummer(chosen []algorithm) *summer {
	s := &summer{}
	for _, a := range chosen {
		s.hashes = append(s.hashes, a.new())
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
