package qcow

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/internal/store/clusterstore"
)

// revision is in every key. It must change whenever the same disk and options
// give other bytes, which TestRevisionCoversTheBytes notices.
const revision = 1

// What a key stands for.
const (
	ofFiles   = 'f' // a cluster, by the hashes of the files in it
	ofContent = 'c' // a cluster, by its own bytes
	ofRecipe  = 'r' // a recipe, by the caller's key
	ofImage   = 'i' // an image, by its recipe
)

// ErrForgotten means that the store lacks an image, or a part of it.
var ErrForgotten = errors.New("the image is not remembered")

// CanRemember reports whether a Store is of use. Other clusters are too many,
// or as quickly read from the disk.
func (o Options) CanRemember() bool {
	o = o.withDefaults()
	return o.Compression != None && o.ClusterSize >= defaultClusterSize
}

// keyer makes the keys for one set of options, on one goroutine.
type keyer struct{ settings, buffer []byte }

func newKeyer(o Options) *keyer {
	settings := fmt.Appendf(nil, "qcow2 %d %d %d", revision, o.ClusterSize, o.Compression)
	if info, known := debug.ReadBuildInfo(); known && o.Compression == Zstd {
		for _, module := range info.Deps {
			if module.Path == "github.com/klauspost/compress" {
				settings = fmt.Append(settings, " ", module.Version)
			}
		}
	}
	return &keyer{settings: append(settings, '\n')}
}

func (k *keyer) key(kind byte, description []byte) clusterstore.Key {
	k.buffer = append(append(append(k.buffer[:0], k.settings...), kind), description...)
	return sha256.Sum256(k.buffer)
}

func (k *keyer) recipeKey(o Options) clusterstore.Key {
	return k.key(ofRecipe, fmt.Append(nil, o.Version, " ", o.Key))
}

// A recipe is all that an image is made of: the disk's size and the version,
// then the number and the key of each stored cluster.
type recipe []byte

const recipeHeader, recipeEntry = 8 + 1, 8 + sha256.Size

func newRecipe(size int64, version int) recipe {
	return append(binary.BigEndian.AppendUint64(nil, uint64(size)), byte(version))
}

func (r *recipe) add(guest int64, key clusterstore.Key) {
	*r = append(binary.BigEndian.AppendUint64(*r, uint64(guest)), key[:]...)
}

// Recall writes the image that Write remembered under the options' Key to the
// empty file out, with no disk. It returns what Write did.
func Recall(ctx context.Context, out io.WriterAt, options Options) (identity clusterstore.Key, err error) {
	options = options.withDefaults()
	if options.Store == nil || options.Key == "" {
		return identity, ErrForgotten
	}
	keys := newKeyer(options)
	r, found := options.Store.Get(keys.recipeKey(options), nil)
	if !found || len(r)%recipeEntry != recipeHeader {
		return identity, ErrForgotten
	}
	img, err := newImage(out, int64(binary.BigEndian.Uint64(r)), options)
	if err != nil {
		return identity, err
	}
	buffer := make([]byte, options.ClusterSize)
	done, total := int64(0), int64(len(r)/recipeEntry)*options.ClusterSize
	for entry := range slices.Chunk(r[recipeHeader:], recipeEntry) {
		stored, found := options.Store.Get(clusterstore.Key(entry[8:]), buffer)
		if !found {
			return identity, ErrForgotten
		}
		if err := errors.Join(ctx.Err(), img.add(int64(binary.BigEndian.Uint64(entry)), stored)); err != nil {
			return identity, err
		}
		if done += options.ClusterSize; options.Progress != nil {
			options.Progress(done, total)
		}
	}
	return keys.key(ofImage, r), img.finish()
}

// Remember puts a disk's clusters in the options' Store, and writes no image.
func Remember(ctx context.Context, disk *extent.Disk, options Options) error {
	options = options.withDefaults()
	p, err := newPacker(disk, options)
	if err != nil {
		return err
	}
	defer p.reader.Close()
	buffer := make([]byte, options.ClusterSize)
	for piece := range disk.Map(options.ClusterSize).Pieces(options.ClusterSize) {
		packed, err := p.pack(piece.Offset, buffer)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if packed.fresh {
			options.Store.Put(packed.key, packed.stored)
		}
	}
	return nil
}
