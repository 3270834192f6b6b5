package btrfs

import (
	"os"
	"slices"
)

// spoolBatch is how many items gather before they are packed into leaves.
const spoolBatch = 4096

// spool packs the tree of files as its inodes come, and keeps the leaves in a
// scratch file: with small files inline, they can outgrow memory.
type spool struct {
	file    *os.File
	leaves  []leaf
	pending []item
}

func newSpool(dir string) (*spool, error) {
	file, err := os.CreateTemp(dir, "leaves")
	return &spool{file: file}, err
}

func (s *spool) close() {
	s.file.Close()
	os.Remove(s.file.Name())
}

func (s *spool) add(it item) { s.pending = append(s.pending, it) }

// flush may be called whenever all later items sort after those so far.
func (s *spool) flush() error {
	if len(s.pending) < spoolBatch {
		return nil
	}
	return s.pack()
}

func (s *spool) pack() error {
	full, rest := divide(s.pending)
	for _, l := range full {
		offset := int64(len(s.leaves)) * nodeRoom
		body, err := l.body()
		if err == nil {
			_, err = s.file.WriteAt(body, offset)
		}
		if err != nil {
			return err
		}
		l.body = func() ([]byte, error) {
			body := make([]byte, nodeRoom)
			_, err := s.file.ReadAt(body, offset)
			return body, err
		}
		s.leaves = append(s.leaves, l)
	}
	s.pending = slices.Clone(rest)
	return nil
}

// finish returns all leaves, which can be read until the spool is closed.
func (s *spool) finish() ([]leaf, error) {
	err := s.pack()
	return append(s.leaves, newLeaf(s.pending)), err
}
