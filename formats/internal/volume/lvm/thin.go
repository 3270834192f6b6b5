package lvm

import (
	"errors"
	"fmt"
	"os"

	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/layout"
)

const firstDevice = 1

// ErrPoolFull is in the error about a thin pool that has run out of chunks.
var ErrPoolFull = errors.New("is full")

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

// locate takes a chunk from the pool for an offset that has none yet.
func (v *thinVolume) locate(offset int64) (sparse.Range, error) {
	p := v.pool
	own, within := offset/p.chunkBytes, offset%p.chunkBytes
	if _, mapped := v.chunks[own]; !mapped {
		if p.used == p.chunks {
			return sparse.Range{}, fmt.Errorf("the thin pool %s %w at %dMiB; make it larger in the layout", p.name, ErrPoolFull, p.data.size()>>20)
		}
		v.chunks[own] = p.used
		p.used++
	}
	onDisk, err := p.data.locate(v.chunks[own]*p.chunkBytes + within)
	onDisk.Length = min(onDisk.Length, p.chunkBytes-within)
	return onDisk, err
}
