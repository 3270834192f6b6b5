package clusterstore

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ingot/ingot/internal/host/filelock"
)

// draft is a pack that is being written. Its lock tells it from an abandoned one.
type draft struct {
	file    *os.File
	size    int64
	entries map[Key]entry
}

func newDraft(dir string) (*draft, error) {
	// Other accounts stay out: a cluster holds whatever the image does.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	for {
		file, err := os.CreateTemp(dir, draftPrefix)
		if err != nil {
			return nil, err
		}
		_ = filelock.Lock(file)
		if _, err := os.Lstat(file.Name()); !os.IsNotExist(err) {
			return &draft{file: file, entries: map[Key]entry{}}, nil
		}
		file.Close() // taken for abandoned before it was locked
	}
}

func (d *draft) add(key Key, value []byte) error {
	if _, present := d.entries[key]; present {
		return nil
	}
	d.entries[key] = entry{key, d.size, uint32(len(value)), crc32.Checksum(value, castagnoli)}
	d.size += int64(len(value))
	_, err := d.file.Write(value)
	return err
}

// commit names the pack after its keys, so that builds which made the same
// pack side by side keep one.
func (d *draft) commit(now time.Time) error {
	index := make([]byte, 0, len(d.entries)*entrySize+trailerSize)
	name := sha256.New()
	for _, key := range slices.SortedFunc(maps.Keys(d.entries), func(a, b Key) int { return bytes.Compare(a[:], b[:]) }) {
		index = d.entries[key].append(index)
		name.Write(key[:])
	}
	checksum := crc32.Checksum(index, castagnoli)
	index = append(order.AppendUint32(order.AppendUint32(index, uint32(len(d.entries))), checksum), magic...)
	if _, err := d.file.Write(index); err != nil {
		return err
	}
	_ = os.Chtimes(d.file.Name(), time.Time{}, now)
	return os.Rename(d.file.Name(), filepath.Join(filepath.Dir(d.file.Name()), hex.EncodeToString(name.Sum(nil)[:16])+Suffix))
}

func (d *draft) discard() {
	_ = os.Remove(d.file.Name())
	d.file.Close()
}
