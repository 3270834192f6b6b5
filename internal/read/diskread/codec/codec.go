// Package codec decodes the small, separately compressed blocks of disk formats.
package codec

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/anchore/go-lzo"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"github.com/ingot/ingot/internal/read/diskread/raw"
)

// Codec decodes src until dst is full or the data ends, and returns the count.
type Codec func(dst, src []byte) (int, error)

// Decode returns up to limit decoded bytes, or abandons the parse.
func (c Codec) Decode(src []byte, limit int64) raw.Bytes {
	raw.Require(limit >= 0 && limit <= raw.MaxRead, "compressed block")
	dst := make([]byte, limit)
	n, err := c(dst, src)
	if err != nil {
		raw.Fail("damaged compressed block: %w", err)
	}
	return dst[:n]
}

func fill(dst []byte, r io.Reader) (n int, err error) {
	for n < len(dst) && err == nil {
		var got int
		got, err = r.Read(dst[n:])
		n += got
	}
	if err == io.EOF {
		err = nil
	}
	return n, err
}

var inflaters = sync.Pool{New: func() any { return flate.NewReader(bytes.NewReader(nil)) }}

// Deflate decodes deflate without a header.
func Deflate(dst, src []byte) (int, error) {
	r := inflaters.Get().(io.ReadCloser)
	defer inflaters.Put(r)
	if err := r.(flate.Resetter).Reset(bytes.NewReader(src), nil); err != nil {
		return 0, err
	}
	return fill(dst, r)
}

// Zlib decodes a zlib stream.
func Zlib(dst, src []byte) (int, error) {
	r, err := zlib.NewReader(bytes.NewReader(src))
	if err != nil {
		return 0, err
	}
	return fill(dst, r)
}

var zstdDecoders sync.Pool

// Zstd decodes a zstd stream. Padding may follow it if it fills dst.
func Zstd(dst, src []byte) (n int, err error) {
	r, ok := zstdDecoders.Get().(*zstd.Decoder)
	if !ok {
		r, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(raw.MaxRead))
		if err != nil {
			return 0, err
		}
	}
	defer zstdDecoders.Put(r)
	if err := r.Reset(bytes.NewReader(src)); err != nil {
		return 0, err
	}
	return fill(dst, r)
}

// XZ decodes an xz stream that uses no branch filter.
func XZ(dst, src []byte) (int, error) {
	// The decoder allocates whatever dictionary the LZMA2 filter's flags name.
	const lzma2Filter, code32MiB = "\x21\x01", 26
	if _, flags, _ := bytes.Cut(src, []byte(lzma2Filter)); len(flags) == 0 || flags[0] > code32MiB {
		return 0, errors.New("xz dictionary larger than 32 MiB")
	}
	r, err := xz.ReaderConfig{DictCap: 4096, SingleStream: true}.NewReader(bytes.NewReader(src))
	if err != nil {
		return 0, err
	}
	return fill(dst, r)
}

// LZO decodes one LZO1X block, which must fit dst.
func LZO(dst, src []byte) (int, error) { return lzo.Decompress(src, dst) }

// LZ4 decodes one LZ4 block, which must fit dst.
func LZ4(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) }
