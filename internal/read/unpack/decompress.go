package unpack

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"fmt"
	"io"
	"os/exec"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// SniffSize is how many leading bytes IsTar and IsCompressed want.
const SniffSize = 512

// maxZstdWindow is what zstd itself accepts unasked.
const maxZstdWindow = 128 << 20

type decoder func(dst io.Writer, src io.Reader) error

var decoders = []struct {
	magic  string
	decode decoder
}{
	{"\x1f\x8b", decodeGzip},
	{"\xfd7zXZ\x00", decodeXZ},
	{"\x28\xb5\x2f\xfd", decodeZstd},
	{"\x50\x2a\x4d\x18", decodeZstd}, // the skippable frame that pzstd starts with
	{"BZh", func(dst io.Writer, src io.Reader) error { return pour(dst, bzip2.NewReader(src)) }},
}

// IsTar reports whether head starts an uncompressed POSIX or GNU tar file.
func IsTar(head []byte) bool {
	return len(head) >= 262 && string(head[257:262]) == "ustar"
}

// IsCompressed reports whether head starts a stream that Decompress decodes.
func IsCompressed(head []byte) bool { return decoderFor(head) != nil }

func decoderFor(head []byte) decoder {
	for _, d := range decoders {
		// A tar file starts with a name, which may look like any magic.
		if bytes.HasPrefix(head, []byte(d.magic)) && !IsTar(head) {
			return d.decode
		}
	}
	return nil
}

// Decompress returns the plain bytes of a gzip, xz, zstd or bzip2 stream, and
// any other stream as it is. Decoding runs beside the reader, until Close.
func Decompress(r io.Reader) (io.ReadCloser, error) {
	const bufferSize = 1 << 20
	src := bufio.NewReaderSize(r, bufferSize)
	head, err := src.Peek(SniffSize)
	if err != nil && err != io.EOF {
		return nil, err
	}
	decode := decoderFor(head)
	if decode == nil {
		return io.NopCloser(src), nil
	}
	pr, pw := io.Pipe()
	go func() {
		// With a buffer at each end, both sides work between handovers.
		dst := bufio.NewWriterSize(pw, bufferSize)
		if err := decode(dst, src); err != nil {
			pw.CloseWithError(fmt.Errorf("decompress: %w", err))
			return
		}
		pw.CloseWithError(dst.Flush())
	}()
	return struct {
		io.Reader
		io.Closer
	}{bufio.NewReaderSize(pr, bufferSize), pr}, nil
}

func pour(dst io.Writer, src io.Reader) error {
	_, err := io.Copy(dst, src)
	return err
}

func decodeGzip(dst io.Writer, src io.Reader) error {
	r, err := gzip.NewReader(src)
	if err != nil {
		return err
	}
	return pour(dst, r)
}

func decodeZstd(dst io.Writer, src io.Reader) error {
	r, err := zstd.NewReader(src, zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return err
	}
	defer r.Close()
	return pour(dst, r)
}

// decodeXZ prefers the xz program, which is faster and knows every filter.
func decodeXZ(dst io.Writer, src io.Reader) error {
	if program, err := exec.LookPath("xz"); err == nil {
		var stderr bytes.Buffer
		cmd := exec.Command(program, "--decompress", "--stdout", "--threads=0", "--memlimit-decompress=1GiB")
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = src, dst, &stderr, []string{"LC_ALL=C"}
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s (%w)", bytes.TrimSpace(stderr.Bytes()), err)
		}
		return nil
	}
	r, err := xz.NewReader(src)
	if err != nil {
		return err
	}
	return pour(dst, r)
}
