package tarball

import (
	"cmp"
	"io"
	"runtime"
	"time"

	"github.com/klauspost/pgzip"
)

const (
	gzipLevel = 7
	// The block size decides the bytes; the number of blocks in flight only
	// decides speed and memory.
	gzipBlockSize = 1 << 20
	gzipBlocksMax = 32
)

// Gzip compresses into w, on all cores, what write produces.
func Gzip(w io.Writer, write func(io.Writer) error) error {
	compressor, err := pgzip.NewWriterLevel(w, gzipLevel)
	if err != nil {
		return err
	}
	compressor.ModTime = time.Unix(0, 0)
	if err := compressor.SetConcurrency(gzipBlockSize, min(2*runtime.GOMAXPROCS(0), gzipBlocksMax)); err != nil {
		return err
	}
	err = write(compressor)
	return cmp.Or(err, compressor.Close())
}
