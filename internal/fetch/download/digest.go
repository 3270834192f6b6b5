package download

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"strings"
)

func newHash(digest string) (hash.Hash, error) {
	algorithm, text, _ := strings.Cut(digest, ":")
	value, err := hex.DecodeString(text)
	switch {
	case err == nil && algorithm == "sha256" && len(value) == sha256.Size:
		return sha256.New(), nil
	case err == nil && algorithm == "sha512" && len(value) == sha512.Size:
		return sha512.New(), nil
	}
	return nil, fmt.Errorf("%q is not a digest of the form sha256:HEX or sha512:HEX", digest)
}

// Sum returns a file's SHA-256 digest.
func Sum(path string) (string, error) { return sum(path, "sha256", sha256.New()) }

func sum(path, algorithm string, h hash.Hash) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, err = io.Copy(h, file)
	return fmt.Sprintf("%s:%x", algorithm, h.Sum(nil)), err
}

// Verify fails if the file does not have the digest.
func Verify(path, digest string) error {
	h, err := newHash(digest)
	if err != nil {
		return err
	}
	algorithm, _, _ := strings.Cut(digest, ":")
	got, err := sum(path, algorithm, h)
	if err == nil && !strings.EqualFold(got, digest) {
		return fmt.Errorf("wrong digest: expected %s but the data has %s; the source is damaged or was replaced", digest, got)
	}
	return err
}
