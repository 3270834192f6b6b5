package extent

import (
	"context"
	"encoding/binary"
	"os"

	"github.com/ingot/ingot/formats/internal/sparse"
)

const rawPieceSize = 1 << 20

// Disk is a whole disk.
type Disk struct {
	Size    int64
	Extents List // sorted
	// Raw is the file that holds all of the disk, if there is one.
	Raw *os.File
}

// FromRaw describes a raw disk file without reading it.
func FromRaw(file *os.File) (*Disk, error) {
	data, err := sparse.Scan(file, 1)
	if err != nil {
		return nil, err
	}
	d, source := &Disk{Size: data.Size, Raw: file}, &Source{File: file}
	for _, r := range data.Ranges {
		d.Extents = append(d.Extents, Extent{Range: r, Source: source, From: r.Offset})
	}
	return d, nil
}

// Map says where the disk may hold data, in whole units.
func (d *Disk) Map(unit int64) sparse.Map {
	m := sparse.Map{Size: d.Size}
	for _, e := range d.Extents {
		m.Add(e.Range, unit)
	}
	return m
}

// AppendIdentity appends what decides the bytes of a range without reading
// them: the hash of each file in it, and which part lies where. It fails if the
// range holds anything but files of known hash.
func (d *Disk) AppendIdentity(identity []byte, r sparse.Range) (_ []byte, known bool) {
	for _, e := range d.Extents.touching(r) {
		if e.Entry == nil || !e.Entry.Hashed() {
			return identity, false
		}
		e = e.Within(r)
		identity = append(identity, e.Entry.SHA256[:]...)
		for _, n := range [...]int64{e.From, e.Length, e.Offset - r.Offset} {
			identity = binary.BigEndian.AppendUint64(identity, uint64(n))
		}
	}
	return identity, true
}

// Each reads the disk's data in order, in whole units and in pieces of at most
// limit bytes. The slice is reused after visit returns. progress may be nil.
func (d *Disk) Each(ctx context.Context, unit, limit int64, progress sparse.Progress, visit func(offset int64, data []byte) error) error {
	reader := d.Reader()
	defer reader.Close()
	return d.Map(unit).Each(ctx, reader, limit, progress, visit)
}

// WriteRaw writes the disk to an empty file, leaving a hole for every block of
// zeros. progress may be nil.
func (d *Disk) WriteRaw(ctx context.Context, file *os.File, progress sparse.Progress) error {
	err := d.Each(ctx, blockSize, rawPieceSize, progress, func(offset int64, data []byte) error {
		return sparse.EachRun(offset, data, blockSize, func(offset int64, run []byte) error {
			_, err := file.WriteAt(run, offset)
			return err
		})
	})
	if err != nil {
		return err
	}
	return file.Truncate(d.Size)
}
