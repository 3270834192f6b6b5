package qcow

import (
	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/internal/store/clusterstore"
)

// cluster is one cluster of the guest's disk, ready for the image.
type cluster struct {
	// stored is nothing for zeros, less than a cluster if compressed, or else
	// the cluster itself.
	stored []byte
	key    clusterstore.Key
	fresh  bool // the store should have it, and does not
}

// packer makes clusters on one goroutine.
type packer struct {
	disk     *extent.Disk
	reader   *extent.Reader
	compress compressor
	store    *clusterstore.Store // may be nil
	keys     *keyer

	identity, spare []byte
}

func newPacker(disk *extent.Disk, options Options) (*packer, error) {
	compress, err := newCompressor(options)
	return &packer{disk: disk, reader: disk.Reader(), compress: compress, store: options.Store, keys: newKeyer(options)}, err
}

// pack makes the cluster at an offset in buffer, which is a cluster long.
func (p *packer) pack(offset int64, buffer []byte) (c cluster, err error) {
	var identified bool
	if p.store != nil {
		p.identity, identified = p.disk.AppendIdentity(p.identity[:0], sparse.Range{Offset: offset, Length: int64(len(buffer))})
	}
	if identified {
		c.key = p.keys.key(ofFiles, p.identity)
		if stored, found := p.store.Get(c.key, buffer); found {
			return cluster{stored: stored, key: c.key}, nil
		}
	}
	if _, err := p.reader.ReadAt(buffer, offset); err != nil {
		return c, err
	}
	if sparse.IsZero(buffer) {
		return cluster{key: c.key, fresh: identified}, nil
	}
	if p.store != nil && !identified {
		c.key = p.keys.key(ofContent, buffer)
		if stored, found := p.store.Get(c.key, p.spare); found {
			p.spare = stored
			return cluster{stored: buffer[:copy(buffer, stored)], key: c.key}, nil
		}
	}
	c.stored, c.fresh = buffer, p.store != nil
	compressed, err := p.compress(buffer)
	if err == nil && len(compressed) < len(buffer) {
		c.stored = buffer[:copy(buffer, compressed)]
	}
	return c, err
}
