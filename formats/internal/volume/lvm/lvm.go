// Package lvm writes LVM's volume groups into a disk file, with no device-mapper.
//
// A physical volume starts with a label and a copy of its group's description,
// as text. A linear volume is then ranges of the disk. A thin volume is chunks
// of its pool's data, which the pool's metadata lists.
package lvm

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/layout"
)

// Writer writes all groups of one disk.
type Writer struct {
	layout *layout.Layout
	groups []*group
	// volumes has a writer for each linear and thin volume, by name.
	volumes map[string]io.WriterAt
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
	w := &Writer{layout: l, volumes: map[string]io.WriterAt{}}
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

// Fill copies all but the zeros of a file into a volume.
func (w *Writer) Fill(ctx context.Context, volume string, content *os.File) error {
	return sparse.Runs(ctx, content, mkfs.BlockSize, func(offset int64, data []byte) error {
		_, err := w.volumes[volume].WriteAt(data, offset)
		return err
	})
}

// WriteMetadata describes the groups. Call it after every Fill.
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

// linear writes to a volume that is made of segments.
type linear struct {
	disk     *os.File
	segments []layout.Segment
}

func (l linear) WriteAt(data []byte, offset int64) (written int, err error) {
	for _, segment := range l.segments {
		if size := min(int64(len(data)-written), segment.Size-offset); size > 0 {
			if _, err := l.disk.WriteAt(data[written:][:size], segment.Offset+offset); err != nil {
				return written, err
			}
			written += int(size)
		}
		offset = max(offset-segment.Size, 0)
	}
	if written < len(data) {
		return written, io.ErrShortWrite
	}
	return written, nil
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
