package unpack

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"strings"
)

var errNoEndMarker = fmt.Errorf("the archive is cut off, or is not a tar file: %w", io.ErrUnexpectedEOF)

// ReadTar hands each entry of a tar stream, compressed or not, to sink.
func ReadTar(r io.Reader, sink Sink) error { return readTar(r, gnuNames{sink}) }

// gnuNames reads the names of attributes as GNU tar writes them. Layers come
// from other programs, which do not escape.
type gnuNames struct{ Sink }

func (g gnuNames) Add(h *tar.Header, content io.Reader) error {
	records := make(map[string]string, len(h.PAXRecords))
	for key, value := range h.PAXRecords {
		records[UnescapeKey(key)] = value
	}
	h.PAXRecords = records
	return g.Sink.Add(h, content)
}

var gnuEscapes = strings.NewReplacer("%25", "%", "%3D", "=")

// UnescapeKey undoes GNU tar's xattr_encode_keyword on the key of a PAX record.
func UnescapeKey(key string) string { return gnuEscapes.Replace(key) }

func readTar(r io.Reader, sink Sink) error {
	plain, err := Decompress(r)
	if err != nil {
		return err
	}
	defer plain.Close()
	const blockSize = 512
	counted := &countingReader{Reader: plain}
	archive := tar.NewReader(counted)
	for {
		entriesEnd := (counted.n + blockSize - 1) / blockSize * blockSize
		h, err := archive.Next()
		switch {
		case err == io.EOF:
			// A compressed stream's checksum comes after the last entry.
			if _, err := io.Copy(io.Discard, counted); err != nil {
				return explain(err)
			}
			if counted.n < entriesEnd+blockSize {
				return errNoEndMarker
			}
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return explain(err)
		case h.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		if err := sink.Add(h, archive); err != nil {
			return explain(err)
		}
		if _, err := io.Copy(io.Discard, archive); err != nil {
			return explain(err)
		}
	}
}

func explain(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the archive is cut off, or is not a tar file: %w", err)
	case errors.Is(err, tar.ErrHeader):
		return fmt.Errorf("damaged, or not a tar file (plain, gzip, xz, zstd or bzip2): %w", err)
	}
	return err
}

type countingReader struct {
	io.Reader
	n int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}
