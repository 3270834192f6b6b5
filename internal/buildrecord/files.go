package buildrecord

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

// EncodeFiles returns the content of the file list: gzip, a JSON object a line.
func EncodeFiles(files iter.Seq[inventory.File]) ([]byte, error) {
	var content bytes.Buffer
	compressor, err := gzip.NewWriterLevel(&content, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	encoder := json.NewEncoder(compressor)
	for file := range files {
		if err := encoder.Encode(file); err != nil {
			return nil, err
		}
	}
	err = compressor.Close()
	return content.Bytes(), err
}

// Contents returns the packages and files of the record's image.
func (r *Record) Contents() (*inventory.Contents, error) {
	file, err := os.Open(filepath.Join(r.Dir, FilesName))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	files, err := decodeFiles(file)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w; build the image again", file.Name(), err)
	}
	return &inventory.Contents{Packages: r.Packages, Files: files}, nil
}

func decodeFiles(r io.Reader) (files []inventory.File, err error) {
	plain, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(plain); ; {
		var f inventory.File
		if err := decoder.Decode(&f); errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
}
