package qcow

import (
	"github.com/klauspost/compress/zstd"

	"github.com/ingot/ingot/formats/internal/file/qcow/deflate"
)

// A compressor makes one cluster into a stream of its own. The result is valid
// until the next call.
type compressor func(cluster []byte) ([]byte, error)

func newCompressor(options Options) (compressor, error) {
	switch options.Compression {
	case Deflate:
		encoder := new(deflate.Encoder)
		return func(cluster []byte) ([]byte, error) { return encoder.Encode(cluster), nil }, nil
	case Zstd:
		return newZstd(options.ClusterSize)
	}
	return func(cluster []byte) ([]byte, error) { return cluster, nil }, nil
}

func newZstd(clusterSize int64) (compressor, error) {
	var out []byte
	w, err := zstd.NewWriter(nil,
		zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderCRC(false),
		zstd.WithLowerEncoderMem(true),
		zstd.WithWindowSize(int(max(clusterSize, zstd.MinWindowSize))))
	return func(cluster []byte) ([]byte, error) {
		out = w.EncodeAll(cluster, out[:0])
		return out, nil
	}, err
}
