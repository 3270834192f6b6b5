package output

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/ingot/ingot/formats/internal/file/publish"
)

// File is an output that can be read.
type File struct {
	Name, Type string
	Content    *os.File
}

// Written returns the files written so far. They are open until Publish or Discard.
func (s *Set) Written() (files []File) {
	for _, j := range s.jobs {
		if j.image != nil {
			files = append(files, File{Name: j.name, Type: j.format.name, Content: j.image.Draft.File})
		}
	}
	return files
}

// Digest is a file's length and its hash in hexadecimal.
type Digest struct {
	Size   int64
	SHA256 string
}

// Digests hashes files side by side, without reading their holes.
func Digests(files []File) ([]Digest, error) {
	digests := make([]Digest, len(files))
	var group errgroup.Group
	for i, file := range files {
		group.Go(func() error {
			sums := newSummer([]algorithm{{"sha256", sha256.New}})
			err := sums.readFile(context.Background(), file.Content, func(int64, int64) {})
			digests[i] = Digest{Size: sums.length, SHA256: hex.EncodeToString(sums.hashes[0].Sum(nil))}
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
