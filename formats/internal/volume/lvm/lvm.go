// Package lvm writes LVM's volume groups into a disk file, with no device-mapper.
//
// A physical volume starts with a label and a copy of its group's description,
// as text. A linear volume is then ranges of the disk. A thin volume is chunks
// of its pool's data, which the pool's metadata lists.
package lvm

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/layout"
)

// Writer writes all groups of one disk.
type Writer struct {
	layout *layout.Layout
	groups []*group
	// volumes has each linear and thin volume, by name.
	volumes map[string]locator
}

// locator finds an offset of a volume on the disk, and says how many bytes
// follow it there.
type locator interface {
	locate(offset int64) (sparse.Range, error)
}

type group struct {
	*layout.VolumeGroup
	placed *layout.GroupPlacement
	disk   *os.File
	time   time.Time
	pools  map[string]*pool
}

// New returns a writer for a disk whose groups say they were made at some time.
func New(disk *os.File, l *layout.Layout, placement *layout.Placement, made time.Time) *Writer {
	w := &Writer{layout: l, volumes: map[string]locator{}}
	for i := range l.VolumeGroups {
		g := &group{&l.VolumeGroups[i], &placement.VolumeGroups[i], disk, made, map[string]*pool{}}
		for j, volume := range g.Volumes {
			switch placed := &g.placed.Volumes[j]; volume.Type {
			case layout.Linear:
				w.volumes[volume.Name] = linear{disk, placed.Segments}
			case layout.ThinPool:
				g.pools[volume.Name] = newPool(volume.Name, disk, placed)
			case layout.Thin:
				w.volumes[volume.Name] = g.pools[volume.Pool].add(volume.Name)
			}
		}
		w.groups = append(w.groups, g)
	}
	return w
}

// Scatter moves extents from their places in a volume to those on the disk.
func (w *Writer) Scatter(volume string, extents extent.List) (extent.List, error) {
	scattered := make(extent.List, 0, len(extents))
	for _, e := range extents {
		for offset := e.Offset; offset < e.End(); {
			onDisk, err := w.volumes[volume].locate(offset)
			if err != nil {
				return nil, err
			}
			part := e.Within(sparse.Range{Offset: offset, Length: onDisk.Length})
			part.Offset, offset = onDisk.Offset, part.End()
			scattered = append(scattered, part)
		}
	}
	return scattered, nil
}

// WriteMetadata describes the groups. Call it after every Scatter.
func (w *Writer) WriteMetadata() error {
	for _, g := range w.groups {
		if err := g.writeMetadata(); err != nil {
			return fmt.Errorf("%s: write the volume group %s: %w", w.layout.Source, g.Name, err)
		}
	}
	return nil
}

func (g *group) writeMetadata() error {
	for _, volume := range g.Volumes {
		if volume.Type != layout.ThinPool {
			continue
		}
		if err := g.pools[volume.Name].writeMetadata(); err != nil {
			return err
		}
	}
	description := g.describe()
	for i := range g.Physical {
		if err := g.writeHeader(i, description); err != nil {
			return err
		}
	}
	return nil
}

// linear is a volume that is made of segments.
type linear struct {
	disk     *os.File
	segments []layout.Segment
}

func (l linear) locate(offset int64) (sparse.Range, error) {
	for _, segment := range l.segments {
		if offset < segment.Size {
			return sparse.Range{Offset: segment.Offset + offset, Length: segment.Size - offset}, nil
		}
		offset -= segment.Size
	}
	return sparse.Range{}, io.ErrShortWrite
}

// write puts data at the start of the volume.
func (l linear) write(data []byte) error {
	for done := int64(0); done < int64(len(data)); {
		onDisk, err := l.locate(done)
		if err != nil {
			return err
		}
		size := min(onDisk.Length, int64(len(data))-done)
		if _, err := l.disk.WriteAt(data[done:][:size], onDisk.Offset); err != nil {
			return err
		}
		done += size
	}
	return nil
}

func (l linear) size() (size int64) {
	for _, segment := range l.segments {
		size += segment.Size
	}
	return size
}

func encode(values ...any) []byte { return mkfs.Encode(binary.LittleEndian, values...) }

// padded returns the values, and zeros up to a size.
func padded(size int, values ...any) []byte {
	data := encode(values...)
	return append(data, make([]byte, size-len(data))...)
}
