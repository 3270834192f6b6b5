package stepstore

import (
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
)

const historyDir = "history"

// History is the inputs that each step had when an image was last built. It
// only serves to say why a step runs again.
type History map[string][]Input

func historyName(image string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(image))) }

// History returns an image's history, which is empty if it cannot be read.
func (s *Store) History(image string) History {
	history := History{}
	if file, err := os.Open(filepath.Join(s.dir, historyDir, historyName(image))); err == nil {
		defer file.Close()
		_ = gob.NewDecoder(file).Decode(&history)
	}
	return history
}

// SaveHistory replaces an image's history.
func (s *Store) SaveHistory(image string, history History) error {
	dir, err := s.mkdir(historyDir)
	if err != nil {
		return err
	}
	draft, err := s.Create()
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := gob.NewEncoder(draft.File).Encode(history); err != nil {
		return err
	}
	return os.Rename(draft.File.Name(), filepath.Join(dir, historyName(image)))
}
