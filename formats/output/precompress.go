package output

import (
	"context"
	"crypto/sha256"
	"io"
	"iter"
	"slices"

	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/formats/internal/file/qcow"
	"github.com/ingot/ingot/formats/internal/file/qemuimg"
	"github.com/ingot/ingot/formats/internal/filesystem/placement"
	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/store/clusterstore"
)

// LeastPrecompressed is the size below which Precompress passes over a file.
const LeastPrecompressed = placement.LargeFile

// Content is the bytes of a file, with their true hash.
type Content struct {
	Bytes  *io.SectionReader
	SHA256 [sha256.Size]byte
}

// Precompress does part of AssembleDisk's work while the tree is still being
// made. A large file has its clusters to itself wherever it ends up, so those of
// each are compressed into the memory, on one core. When ctx ends, what is done
// so far is kept. It reads no file if the outputs have no use for a memory.
func Precompress(ctx context.Context, options Options, memory Memory, files iter.Seq[Content]) error {
	settings, useful := precompressOptions(options)
	if !useful || memory.Dir == "" {
		return nil
	}
	settings.Store = clusterstore.Open(memory.Dir)
	defer settings.Store.Close()
	for file := range files {
		entry := &tree.Entry{Size: file.Bytes.Size(), SHA256: file.SHA256}
		if entry.Size < LeastPrecompressed {
			continue
		}
		alone := extent.Extent{Range: sparse.Range{Length: entry.Size}, Source: &extent.Source{File: file.Bytes}, Entry: entry}
		err := qcow.Remember(ctx, &extent.Disk{Size: entry.Size, Extents: extent.List{alone}}, settings)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			return err
		}
	}
	return settings.Store.Commit()
}

// precompressOptions leaves mistakes to Plan.
func precompressOptions(options Options) (_ qcow.Options, useful bool) {
	chosen, _ := chooseFormats(options)
	all, _ := qemuimg.Parse(options.QemuImgOptions)
	settings, foreign, err := qcow2Options(all)
	return settings, err == nil && len(foreign) == 0 && !options.Uncompressed &&
		(settings.ClusterSize == 0 || settings.ClusterSize == placement.ClusterSize) &&
		slices.ContainsFunc(chosen, func(f format) bool { return f.name == defaultType })
}
