// Package stepstore keeps the results of build steps on disk.
//
// Each result is one file, which appears by a rename and never changes, so
// builds share a store without coordination and eviction is an unlink. Nothing
// is synced: every byte is checked when it is read, and a damaged file is
// simply missing.
package stepstore

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/host/filelock"
	"github.com/ingot/ingot/internal/store/clusterstore"
)

// Format is the version of the store's layout and files. Each version has a
// folder of its own, so releases can share an image cache.
const Format = 1

// DefaultLimit is the size to which a build prunes the store.
const DefaultLimit = 20 << 30

const (
	suffix    = ".step"
	draftsDir = "drafts"
)

// Store is the step cache in one image cache.
type Store struct{ dir string }

// DefaultImageCache returns the image cache of the user with this home.
func DefaultImageCache(home string) string {
	return filepath.Join(cmp.Or(home, os.TempDir()), ".cache", "image-create")
}

// In returns the store of an image cache, without creating it.
func In(imageCache string) *Store {
	return &Store{filepath.Join(imageCache, "steps", fmt.Sprint("v", Format))}
}

// Dir returns the store's folder.
func (s *Store) Dir() string { return s.dir }

// ClusterDir returns the folder for the compressed clusters of disk images.
func (s *Store) ClusterDir() string { return filepath.Join(s.dir, "clusters") }

// mkdir keeps other accounts out: a step holds whatever its hook wrote.
func (s *Store) mkdir(name string) (string, error) {
	dir := filepath.Join(s.dir, name)
	return dir, os.MkdirAll(dir, 0o700)
}

// File is a stored step that has not been opened, or a pack of clusters.
type File struct {
	Path     string
	Size     int64
	LastUsed time.Time
}

// Find returns the results stored under a key, the last used first. They
// differ in the inputs that were only learned by running the step.
func (s *Store) Find(key string) []File {
	return listDir(filepath.Join(s.dir, key[:2]), key)
}

// List returns every result and every pack of clusters, the last used first.
func (s *Store) List() []File {
	var files []File
	dirs, _ := os.ReadDir(s.dir)
	for _, dir := range dirs {
		files = append(files, listDir(filepath.Join(s.dir, dir.Name()), "")...)
	}
	return lastUsedFirst(files)
}

func listDir(dir, prefix string) []File {
	var files []File
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) || !strings.HasSuffix(entry.Name(), suffix) && !strings.HasSuffix(entry.Name(), clusterstore.Suffix) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, File{filepath.Join(dir, entry.Name()), info.Size(), info.ModTime()})
		}
	}
	return lastUsedFirst(files)
}

func lastUsedFirst(files []File) []File {
	slices.SortFunc(files, func(a, b File) int { return b.LastUsed.Compare(a.LastUsed) })
	return files
}

// HoldsClusters reports whether the file is a pack of clusters, and no step.
func (f File) HoldsClusters() bool { return strings.HasSuffix(f.Path, clusterstore.Suffix) }

// MarkUsed puts the file last in line for eviction.
func (f File) MarkUsed() { _ = os.Chtimes(f.Path, time.Time{}, time.Now()) }

// Remove deletes the file. A build that is reading it is not disturbed.
func (f File) Remove() error {
	if err := os.Remove(f.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Prune removes what killed builds left, what was last used before a time, and
// then the least recently used until the rest fit in limit bytes.
func (s *Store) Prune(limit int64, usedSince time.Time) (removed []File, err error) {
	s.removeAbandonedDrafts()
	s.pruneJournals(limit == 0)
	clusterstore.RemoveAbandoned(s.ClusterDir())
	for _, file := range s.List() {
		if limit -= file.Size; limit < 0 || file.LastUsed.Before(usedSince) {
			removed, err = append(removed, file), errors.Join(err, file.Remove())
		}
	}
	return removed, err
}

func (s *Store) removeAbandonedDrafts() {
	entries, _ := os.ReadDir(filepath.Join(s.dir, draftsDir))
	for _, entry := range entries {
		// A draft is locked before its first byte is written.
		if info, err := entry.Info(); err == nil && (info.Size() > 0 || time.Since(info.ModTime()) >= time.Minute) {
			filelock.RemoveAbandoned(filepath.Join(s.dir, draftsDir, entry.Name()))
		}
	}
}

// Lock makes builds that want the same key take turns, so that the step runs
// once. It calls waiting if it has to wait. Where locks do not work, the step
// only runs twice.
func (s *Store) Lock(key string, waiting func()) (unlock func()) {
	dir, _ := s.mkdir("")
	file, err := os.OpenFile(filepath.Join(dir, "locks"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return func() {}
	}
	// One byte of one file stands for each key, which leaves nothing to clean up.
	hash := fnv.New32a()
	hash.Write([]byte(key))
	region := unix.Flock_t{Type: unix.F_WRLCK, Start: int64(hash.Sum32()), Len: 1}
	if errors.Is(unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &region), unix.EAGAIN) {
		waiting()
		for errors.Is(unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLKW, &region), unix.EINTR) {
			continue
		}
	}
	return func() { file.Close() }
}
