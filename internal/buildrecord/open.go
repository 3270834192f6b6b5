package buildrecord

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/read/unpack"
)

// Open returns what a build holds. name is its NAME, its NAME.d, the record
// there, or one of its outputs. A tar output is read itself, and needs no record.
func Open(ctx context.Context, name string) (*inventory.Contents, error) {
	if slices.Contains([]string{".tar", ".tgz", ".gz", ".xz", ".zst"}, filepath.Ext(name)) && isFile(name) {
		return openArchive(ctx, name)
	}
	r, err := find(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no record: %w; give a build's NAME, its NAME.d, an output beside that, or a tar output", name, err)
	}
	if err != nil {
		return nil, err
	}
	return r.Contents()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func find(name string) (*Record, error) {
	switch {
	case isFile(filepath.Join(name, RecordName)):
		return Read(name)
	case filepath.Base(name) == RecordName:
		return Read(filepath.Dir(name))
	case isFile(name) && !isFile(filepath.Join(name+DirSuffix, RecordName)):
		r, _, err := ForFile(name)
		return r, err
	case filepath.Ext(filepath.Clean(name)) == DirSuffix && !isFile(filepath.Join(name+DirSuffix, RecordName)):
		return Read(name)
	}
	return Read(filepath.Clean(name) + DirSuffix)
}

func openArchive(ctx context.Context, name string) (*inventory.Contents, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	plain, err := unpack.Decompress(file)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	defer plain.Close()
	contents, err := inventory.ReadTar(bufio.NewReader(plain))
	if err == nil && len(contents.Files) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole tar file: %w", name, err)
	}
	// Only rpm can read its database, so there the record has to do.
	if r, _, err := ForFile(name); err == nil && contents.Packages == nil {
		contents.Packages = r.Packages
	}
	return contents, nil
}
