package lvm

import (
	"fmt"
	"os"

	"github.com/ingot/ingot/formats/layout"
)

const firstDevice = 1

// pool hands out its chunks in order, so those in use are the first ones.
type pool struct {
	name           string
	data, metadata linear
	chunkBytes     int64
	chunks, used   int64
	volumes        []*thinVolume
}

func newPool(name string, disk *os.File, placed *layout.VolumePlacement) *pool {
	return &pool{
		name: name, data: linear{disk, placed.Segments}, metadata: linear{disk, placed.Metadata},
		chunkBytes: placed.ChunkBytes, chunks: placed.Bytes / placed.ChunkBytes,
	}
}

func (p *pool) add(name string) *thinVolume {
	volume := &thinVolume{name: name, pool: p, chunks: map[int64]int64{}}
	p.volumes = append(p.volumes, volume)
	return volume
}

// transactions must be the same in the pool's metadata and in LVM's, which
// counts one for each volume made.
func (p *pool) transactions() int { return len(p.volumes) }

type thinVolume struct {
	name   string
	pool   *pool
	chunks map[int64]int64 // from its own to the pool's
}

func (v *thinVolume) WriteAt(data []byte, offset int64) (written int, err error) {
	p := v.pool
	for written < len(data) {
		own, within := offset/p.chunkBytes, offset%p.chunkBytes
		if _, mapped := v.chunks[own]; !mapped {
			if p.used == p.chunks {
				return written, fmt.Errorf("the thin pool %s is full at %dMiB; make it larger in the layout", p.name, p.data.size()>>20)
			}
			v.chunks[own] = p.used
			p.used++
		}
		size := min(int64(len(data)-written), p.chunkBytes-within)
		if _, err := p.data.WriteAt(data[written:][:size], v.chunks[own]*p.chunkBytes+within); err != nil {
			return written, err
		}
		written, offset = written+int(size), offset+size
	}
	return written, nil
}
