package imagefs

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/ingot/ingot/internal/read/unpack"
)

// MaxExpandedSize bounds all that is decompressed for one image.
const MaxExpandedSize = 256 << 30

// spool makes streams seekable, by keeping them in one sparse, nameless file.
type spool struct {
	dir  string
	file *os.File
	size int64
}

// expand returns a compressed file's plain bytes, and any other file as it is.
func (s *spool) expand(file *io.SectionReader) (*io.SectionReader, error) {
	if !unpack.IsCompressed(head(file)) {
		return file, nil
	}
	plain, err := unpack.Decompress(io.NewSectionReader(file, 0, file.Size()))
	if err != nil {
		return nil, err
	}
	defer plain.Close()
	return s.keep(plain)
}

func (s *spool) keep(stream io.Reader) (*io.SectionReader, error) {
	if s.file == nil {
		if err := s.create(); err != nil {
			return nil, explainScratch(err)
		}
	}
	buf := make([]byte, 1<<20)
	for start := s.size; s.size <= MaxExpandedSize; {
		n, readErr := stream.Read(buf)
		if err := unpack.WriteSparse(s.file, buf[:n], s.size); err != nil {
			return nil, explainScratch(err)
		}
		s.size += int64(n)
		if readErr == io.EOF {
			return io.NewSectionReader(s.file, start, s.size-start), s.file.Truncate(s.size)
		}
		if readErr != nil {
			return nil, readErr
		}
	}
	return nil, errors.New("it expands beyond the limit of 256 GiB; decompress it first")
}

func (s *spool) create() (err error) {
	if s.file, err = os.CreateTemp(s.dir, "ingot-image-"); err != nil {
		return err
	}
	return os.Remove(s.file.Name())
}

func explainScratch(err error) error {
	return fmt.Errorf("keep its decompressed bytes: %w; set TMPDIR to a folder with room for them", err)
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
