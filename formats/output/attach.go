package output

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/ingot/ingot/formats/internal/file/publish"
)

// File is an output that can be read.
type File struct {
	Name, Type string
	Content    *os.File

	sha256 string // in hexadecimal, if it is known already
}

// Written returns the files written so far. They are open until Publish or Discard.
func (s *Set) Written() (files []File) {
	for _, j := range s.jobs {
		if j.image != nil {
			files = append(files, File{
				Name: j.name, Type: j.format.name, Content: j.image.Draft.File, sha256: hex.EncodeToString(j.sums[digestAlgorithm.name]),
			})
		}
	}
	return files
}

// Digest is a file's length and its hash in hexadecimal.
type Digest struct {
	Size   int64
	SHA256 string
}

// Digests hashes files side by side, without reading their holes. It does not
// read a file from Written whose hash is known.
func Digests(files []File) ([]Digest, error) {
	digests := make([]Digest, len(files))
	var group errgroup.Group
	for i, file := range files {
		group.Go(func() error {
			if file.sha256 != "" {
				size, err := file.Content.Seek(0, io.SeekEnd)
				digests[i] = Digest{Size: size, SHA256: file.sha256}
				return err
			}
			sums := newSummer([]algorithm{digestAlgorithm})
			err := sums.readFile(context.Background(), file.Content, func(int64, int64) {})
			digests[i] = Digest{Size: sums.length, SHA256: hex.EncodeToString(sums.byName()[digestAlgorithm.name])}
			return err
		})
	}
	return digests, group.Wait()
}

// Attach adds a file that describes the outputs, in any folder. Publish names
// such files whole and in this order, after the outputs, and never leaves
// those of an earlier build beside new outputs.
func (s *Set) Attach(path string, content []byte) error {
	draft, err := publish.Create(path)
	if err == nil {
		s.attachments = append(s.attachments, draft)
		_, err = draft.File.Write(content)
	}
	switch {
	case err == nil:
		return nil
	case lacksSpace(err):
		return fmt.Errorf("write %s: %w; make room there, or choose another folder with -o", path, err)
	}
	return fmt.Errorf("write %s: %w", path, err)
}

// AttachCopy is Attach with the content and permissions of the file source.
func (s *Set) AttachCopy(path, source string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	if err := s.Attach(path, content); err != nil {
		return err
	}
	draft := s.attachments[len(s.attachments)-1].File
	made, err := draft.Stat()
	if err != nil {
		return err
	}
	// The umask still counts. Some filesystems have no modes to change.
	_ = draft.Chmod(made.Mode() & info.Mode())
	return nil
}
