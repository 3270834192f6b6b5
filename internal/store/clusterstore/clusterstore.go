// Package clusterstore remembers the compressed clusters of disk images.
//
// A build adds at most one pack, which appears by a rename and never changes, so
// builds share a folder without coordination and eviction is an unlink. Nothing
// is synced: each value is checked when it is read, and a damaged one is missing.
package clusterstore

import (
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ingot/ingot/internal/host/filelock"
)

// Suffix ends the name of a pack. The number is the version of its format.
const Suffix = ".clusters1"

const (
	draftPrefix = "draft-"

	// What a build uses of a small pack goes into its own, so that an image
	// depends on a few packs however often it has been edited.
	smallPack = 8 << 20
	// The store's limit bounds the bytes; these bound the indexes to be read.
	mostSmallPacks, mostLargePacks = 16, 48
)

// Key stands for a value. It is a hash of all that the value depends on.
type Key [sha256.Size]byte

// Store is one build's use of a folder of packs. Get and Put are safe for
// concurrent use.
type Store struct {
	dir   string
	packs []*pack // the last used first

	mutex sync.Mutex
	draft *draft
	err   error // why nothing more is added
}

// Open reads the indexes of the packs in a folder, which need not exist. The
// caller closes the store, committed or not.
func Open(dir string) *Store {
	s := &Store{dir: dir}
	RemoveAbandoned(dir)
	for _, info := range list(dir) {
		path := filepath.Join(dir, info.Name())
		if p, err := openPack(path); err == nil {
			s.packs = append(s.packs, p)
		} else if errors.Is(err, ErrDamaged) {
			_ = os.Remove(path)
		}
	}
	return s
}

// list returns the packs, the last used first.
func list(dir string) (packs []os.FileInfo) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), Suffix) {
			packs = append(packs, info)
		}
	}
	slices.SortFunc(packs, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return packs
}

// RemoveAbandoned deletes what killed builds left in a folder.
func RemoveAbandoned(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), draftPrefix) {
			filelock.RemoveAbandoned(filepath.Join(dir, entry.Name()))
		}
	}
}

// Get returns a key's value, in buffer if that has the capacity. The buffer's
// content is lost either way.
func (s *Store) Get(key Key, buffer []byte) (value []byte, found bool) {
	if file, e, found := s.drafted(key); found {
		if value, err := e.read(file, buffer); err == nil {
			return value, true
		}
	}
	for _, p := range s.packs {
		if value, found := p.get(key, buffer); found {
			return value, true
		}
	}
	return nil, false
}

func (s *Store) drafted(key Key) (file *os.File, e entry, found bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.draft == nil {
		return nil, entry{}, false
	}
	e, found = s.draft.entries[key]
	return s.draft.file, e, found
}

// Put adds a value, unless this build has added one for the key. If that fails,
// the build's values give their space back at once, and Commit says why.
func (s *Store) Put(key Key, value []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.err == nil && s.draft == nil {
		s.draft, s.err = newDraft(s.dir)
	}
	if s.err == nil {
		s.err = s.draft.add(key, value)
	}
	if s.err != nil {
		s.discardDraft()
	}
}

func (s *Store) discardDraft() {
	if s.draft != nil {
		s.draft.discard()
		s.draft = nil
	}
}

// Commit keeps what was added, and puts what was used last in line for eviction.
func (s *Store) Commit() error {
	now := time.Now()
	for i, p := range s.packs {
		used := p.usedBytes()
		switch {
		case p.damaged.Load():
			s.absorb(p)
			_ = os.Remove(p.file.Name())
		case used == 0:
		case s.draft != nil && (p.size < smallPack || used < p.size/4):
			s.absorb(p)
		default:
			// The packs keep their order, in which a newer value hides an older one.
			_ = os.Chtimes(p.file.Name(), time.Time{}, now.Add(-time.Duration(i+1)*time.Microsecond))
		}
	}
	if s.draft != nil {
		s.err = s.draft.commit(now)
		s.evict()
	}
	return s.err
}

// absorb copies what this build used of a pack into its own.
func (s *Store) absorb(p *pack) {
	var buffer []byte
	for _, e := range p.usedEntries() {
		if value, err := e.read(p.file, buffer); err == nil {
			s.Put(e.key, value)
			buffer = value
		}
	}
}

func (s *Store) evict() {
	small, large := mostSmallPacks, mostLargePacks
	for _, info := range list(s.dir) {
		left := &large
		if info.Size() < smallPack {
			left = &small
		}
		if *left--; *left < 0 {
			_ = os.Remove(filepath.Join(s.dir, info.Name()))
		}
	}
}

// Close drops whatever Commit has not kept.
func (s *Store) Close() {
	s.discardDraft()
	for _, p := range s.packs {
		p.file.Close()
	}
	s.packs = nil
}
