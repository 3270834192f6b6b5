package ingottool

import (
	"os"
	"path/filepath"

	"github.com/ingot/ingot/internal/fetch/download"
)

// BaseDigestFile, in TMP_BUILD_DIR, tells the builder which base was used.
const BaseDigestFile = "base-digest"

// noteBase is called for --print-key too, since a cached step does not unpack.
func noteBase(digest string) error {
	dir := os.Getenv("TMP_BUILD_DIR")
	if dir == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, BaseDigestFile), []byte(digest), 0o644)
}

// notedBase is empty unless --print-key has run in this build.
func notedBase() string {
	digest, _ := os.ReadFile(filepath.Join(os.Getenv("TMP_BUILD_DIR"), BaseDigestFile))
	return string(digest)
}

// noteBaseFile hashes the file unless its digest is known.
func noteBaseFile(path, digest string) (err error) {
	if digest == "" {
		if digest, err = download.Sum(path); err != nil {
			return err
		}
	}
	return noteBase(digest)
}
