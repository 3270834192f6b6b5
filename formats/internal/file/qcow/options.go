package qcow

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/ingot/ingot/internal/store/clusterstore"
)

// Compression is a way to store clusters.
type Compression int

// The ways to store clusters, with the values of package qcow2.
const (
	Deflate Compression = iota
	Zstd
	None
)

const (
	defaultClusterSize = 64 << 10
	minClusterSize     = 512
	maxClusterSize     = 2 << 20
)

// Options is qcow2.Options, and what may be remembered.
type Options struct {
	Compression Compression
	Version     int
	ClusterSize int64
	Workers     int
	Progress    func(done, total int64)

	// Store, if set, gives the clusters that it has and gets the others.
	Store *clusterstore.Store
	// Key, if set, is the name under which Recall finds the image in Store.
	Key string
}

func (o Options) withDefaults() Options {
	o.Version = cmp.Or(o.Version, 3)
	o.ClusterSize = cmp.Or(o.ClusterSize, defaultClusterSize)
	return o
}

// Validate reports options that no image can have.
func (o Options) Validate() error {
	o = o.withDefaults()
	switch size := o.ClusterSize; {
	case o.Version != 2 && o.Version != 3:
		return fmt.Errorf("qcow2 has no version %d; use 2 or 3", o.Version)
	case o.Compression < Deflate || o.Compression > None:
		return fmt.Errorf("unknown compression %d", o.Compression)
	case o.Compression == Zstd && o.Version == 2:
		return errors.New("compression_type=zstd needs compat=1.1; drop it or compat=0.10")
	case size < minClusterSize || size > maxClusterSize || size&(size-1) != 0:
		return fmt.Errorf("cluster_size %d is not a power of two from 512 to 2M", size)
	case o.Workers < 0:
		return fmt.Errorf("the number of workers, %d, is negative", o.Workers)
	}
	return nil
}
