package stepstore

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ingot/ingot/internal/host/filelock"
	"github.com/ingot/ingot/internal/store/snapshot"
)

// Draft is a result that is being written.
type Draft struct {
	snapshot.Pack
	store *Store
}

// Create starts a result. The caller discards it, committed or not.
func (s *Store) Create() (*Draft, error) {
	dir, err := s.mkdir(draftsDir)
	if err != nil {
		return nil, err
	}
	d := &Draft{store: s}
	if d.File, err = os.CreateTemp(dir, ""); err != nil {
		return nil, err
	}
	_ = filelock.Lock(d.File)
	return d, nil
}

// Discard drops whatever Commit has not kept.
func (d *Draft) Discard() {
	_ = os.Remove(d.File.Name())
	d.File.Close()
}

// Commit completes the file and puts it in the store.
func (d *Draft) Commit(record Record, diff *snapshot.Diff) (File, error) {
	var tail bytes.Buffer
	encode := func(value any) (section, error) {
		start := tail.Len()
		err := gob.NewEncoder(&tail).Encode(value)
		return section{d.Size() + int64(start), int64(tail.Len() - start), sha256.Sum256(tail.Bytes()[start:])}, err
	}
	diffPart, diffErr := encode(diff)
	recordPart, recordErr := encode(record)
	err := errors.Join(d.Err(), diffErr, recordErr, binary.Write(&tail, binary.BigEndian, trailer{diffPart, recordPart, magic}))
	if err == nil {
		_, err = d.File.WriteAt(tail.Bytes(), d.Size())
	}
	if err != nil {
		return File{}, err
	}
	return d.name(record)
}

// Import puts a whole step file from elsewhere in the store.
func (s *Store) Import(content io.Reader) (File, error) {
	d, err := s.Create()
	if err != nil {
		return File{}, err
	}
	defer d.Discard()
	if _, err := io.Copy(d.File, content); err != nil {
		return File{}, err
	}
	step := &Step{Pack: d.File}
	if err := step.readRecord(); err != nil {
		return File{}, err
	}
	return d.name(step.Record)
}

func (d *Draft) name(record Record) (File, error) {
	if len(record.Key) < 2 || filepath.Base(record.Key) != record.Key || record.Key[0] == '.' {
		return File{}, fmt.Errorf("%q is not a key", record.Key)
	}
	dir, err := d.store.mkdir(record.Key[:2])
	if err != nil {
		return File{}, err
	}
	variant := sha256.Sum256(fmt.Appendf(nil, "%q", record.Inputs))
	file := File{Path: filepath.Join(dir, fmt.Sprintf("%s-%x%s", record.Key, variant[:8], suffix))}
	return file, os.Rename(d.File.Name(), file.Path)
}
