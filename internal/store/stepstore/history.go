package stepstore

import (
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ingot/ingot/internal/store/snapshot"
)

const (
	historyDir = "history"
	// journalSuffix holds the version of that file's format.
	journalSuffix = ".journal-v1"
	// historyLife is how long the account of a build outlasts it.
	historyLife = 90 * 24 * time.Hour
)

// History is the inputs that each step had when an image was last built. It
// only serves to say why a step runs again.
type History map[string][]Input

// Journal is how the image's files changed in the course of that build.
type Journal struct {
	ID      string
	Changes []snapshot.Change
}

func historyName(image string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(image))) }

func (s *Store) readHistoryFile(name string, into any) {
	if file, err := os.Open(filepath.Join(s.dir, historyDir, name)); err == nil {
		defer file.Close()
		_ = gob.NewDecoder(file).Decode(into)
	}
}

// History returns an image's history, which is empty if it cannot be read.
func (s *Store) History(image string) History {
	history := History{}
	s.readHistoryFile(historyName(image), &history)
	return history
}

// FindHistory returns the first of the images that has a history, and that history.
func (s *Store) FindHistory(images ...string) (image string, history History) {
	for _, image := range images {
		if history := s.History(image); len(history) > 0 {
			return image, history
		}
	}
	return "", History{}
}

// Journal returns an image's journal, which is empty if it cannot be read.
func (s *Store) Journal(image string) (journal Journal) {
	s.readHistoryFile(historyName(image)+journalSuffix, &journal)
	return journal
}

// SaveLineage replaces the history and journal of each of the names that an image goes by.
func (s *Store) SaveLineage(images []string, history History, journal Journal) error {
	return errors.Join(s.saveHistoryFile(images, "", history), s.saveHistoryFile(images, journalSuffix, journal))
}

func (s *Store) saveHistoryFile(images []string, suffix string, content any) error {
	dir, err := s.mkdir(historyDir)
	if err != nil {
		return err
	}
	draft, err := s.Create()
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := gob.NewEncoder(draft.File).Encode(content); err != nil {
		return err
	}
	for i, image := range images {
		// Each further name is a link, where the filesystem has them.
		name := draft.File.Name()
		if i < len(images)-1 {
			if name += ".link"; os.Link(draft.File.Name(), name) != nil {
				continue
			}
		}
		if err := os.Rename(name, filepath.Join(dir, historyName(image)+suffix)); err != nil {
			return err
		}
	}
	return nil
}

// pruneJournals removes the old ones, or all. Histories are small, and say that a step was evicted.
func (s *Store) pruneJournals(all bool) {
	journals, _ := filepath.Glob(filepath.Join(s.dir, historyDir, "*"+journalSuffix))
	for _, name := range journals {
		if info, err := os.Stat(name); err == nil && (all || time.Since(info.ModTime()) > historyLife) {
			_ = os.Remove(name)
		}
	}
}
