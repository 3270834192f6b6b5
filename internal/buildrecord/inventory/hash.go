package inventory

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/read/unpack"
)

// These two are part of the format of File.DataSHA256.
const (
	dataBlock = 64 << 10
	mostZeros = 256 << 20
)

// digests is what is known of a file's content. Either may be nil.
type digests struct{ whole, data []byte }

func (d digests) addTo(f *File) {
	f.SHA256, f.DataSHA256 = hex.EncodeToString(d.whole), hex.EncodeToString(d.data)
}

var (
	zeroBlock [dataBlock]byte
	blocks    = sync.Pool{New: func() any { return new([dataBlock]byte) }}
)

// hashContent takes no time over holes, if content is an unpack.Sparse.
func hashContent(content io.Reader, size int64) (digests, error) {
	block := blocks.Get().(*[dataBlock]byte)
	defer blocks.Put(block)
	if size > mostZeros {
		return hashLarge(content, size, block[:])
	}
	whole := sha256.New()
	// The wrapper hides WriteTo, which would make a buffer for every file.
	_, err := io.CopyBuffer(whole, struct{ io.Reader }{content}, block[:])
	return digests{whole: whole.Sum(nil)}, err
}

func hashLarge(content io.Reader, size int64, block []byte) (digests, error) {
	whole, data := sha256.New(), sha256.New()
	var at, hashed, zeros int64 // hashed is how far whole has come
	catchUp := func(to int64) {
		for zeros += to - hashed; hashed < to && zeros <= mostZeros; hashed += dataBlock {
			whole.Write(zeroBlock[:min(dataBlock, to-hashed)])
		}
		hashed = to
	}
	for at < size {
		if sparse, ok := content.(unpack.Sparse); ok {
			at += sparse.SkipHole()
		}
		start := at - at%dataBlock
		part := block[:min(dataBlock, size-start)]
		clear(part[:at-start])
		if _, err := io.ReadFull(content, part[at-start:]); err != nil {
			return digests{}, err
		}
		if at = start + int64(len(part)); bytes.Equal(part, zeroBlock[:len(part)]) {
			continue
		}
		data.Write(binary.BigEndian.AppendUint64(nil, uint64(start)))
		data.Write(part)
		if catchUp(start); zeros <= mostZeros {
			whole.Write(part)
		}
		hashed = at
	}
	data.Write(binary.BigEndian.AppendUint64(nil, uint64(size)))
	if catchUp(size); zeros > mostZeros {
		return digests{data: data.Sum(nil)}, nil
	}
	return digests{whole.Sum(nil), data.Sum(nil)}, nil
}

// hostFile is an unpack.Sparse.
type hostFile struct {
	*os.File
	size int64
}

func (f hostFile) SkipHole() int64 {
	from, _ := f.Seek(0, io.SeekCurrent)
	to, err := f.Seek(from, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		return f.size - from
	}
	return max(to-from, 0)
}
