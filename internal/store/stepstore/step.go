package stepstore

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"io"
	"os"
	"time"

	"github.com/ingot/ingot/internal/store/clusterstore"
	"github.com/ingot/ingot/internal/store/snapshot"
)

// A step file is the content of the changed files, the Diff and the Record,
// both in gob, and then a trailer that locates and vouches for those two.
type trailer struct {
	Diff, Record section
	Magic        [8]byte
}

type section struct {
	Offset, Length int64
	Hash           snapshot.Hash
}

var magic = [8]byte{'i', 'n', 'g', 'o', 't', 's', 't', Format}

// Input is one thing on which a step's result depends.
type Input struct{ Kind, Name, Digest string }

// Record says what a result is, and when it is valid.
type Record struct {
	Key, Step string
	Inputs    []Input
	Created   time.Time
	Elapsed   time.Duration
	// Downloaded is set if the step fetched something that no input covers.
	Downloaded bool
	// Client is the program that did so.
	Client   string
	Warnings []string
}

// Step is an open result.
type Step struct {
	File
	Record
	// Pack holds the content that Diff refers to.
	Pack    *os.File
	trailer trailer
}

// Open reads a result's record. The caller closes it.
func (f File) Open() (*Step, error) {
	pack, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	s := &Step{File: f, Pack: pack}
	if err := s.readRecord(); err != nil {
		pack.Close()
		return nil, err
	}
	return s, nil
}

func (s *Step) readRecord() (err error) {
	if s.Size, err = s.Pack.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	length := int64(binary.Size(s.trailer))
	err = binary.Read(io.NewSectionReader(s.Pack, s.Size-length, length), binary.BigEndian, &s.trailer)
	if err != nil || s.trailer.Magic != magic {
		return snapshot.ErrDamaged
	}
	return s.decode(s.trailer.Record, &s.Record)
}

func (s *Step) decode(part section, into any) error {
	if part.Offset < 0 || part.Length < 0 || part.Length > s.Size-part.Offset {
		return snapshot.ErrDamaged
	}
	// Hashed as a stream first, so that a damaged length allocates nothing.
	hash := sha256.New()
	_, err := io.Copy(hash, io.NewSectionReader(s.Pack, part.Offset, part.Length))
	if err != nil || snapshot.Hash(hash.Sum(nil)) != part.Hash {
		return snapshot.ErrDamaged
	}
	return gob.NewDecoder(io.NewSectionReader(s.Pack, part.Offset, part.Length)).Decode(into)
}

// Close releases the file.
func (s *Step) Close() { s.Pack.Close() }

// Diff returns the change that the step made.
func (s *Step) Diff() (*snapshot.Diff, error) {
	diff := &snapshot.Diff{}
	return diff, s.decode(s.trailer.Diff, diff)
}

// Verify reads the whole file and checks it.
func (f File) Verify() error {
	if f.HoldsClusters() {
		return clusterstore.Verify(f.Path)
	}
	s, err := f.Open()
	if err != nil {
		return err
	}
	defer s.Close()
	diff, err := s.Diff()
	if err != nil {
		return err
	}
	for _, content := range diff.Contents() {
		if err := content.Extract(s.Pack, nil); err != nil {
			return err
		}
	}
	return nil
}
