package snapshot

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// ErrDamaged means that a pack does not hold what was written to it.
var ErrDamaged = errors.New("the stored content is damaged")

// Extent is a run of data in a sparse file.
type Extent struct{ Offset, Length int64 }

// Content is a file's bytes and their place in a pack.
type Content struct {
	Size int64
	// Hash is the file's SHA-256, unless it is Sparse.
	Hash Hash
	// Of a Sparse file only the Extents are kept.
	Sparse  bool
	Extents []Extent
	Offset  int64
	// Check is the CRC-32C of what the pack holds. It finds damage ten times as
	// fast as Hash, which older packs rely on.
	Check    uint32
	HasCheck bool
}

func (c *Content) extents() []Extent {
	if c.Sparse {
		return c.Extents
	}
	return []Extent{{0, c.Size}}
}

// Pack is a file that several goroutines fill with content.
type Pack struct {
	File *os.File
	size atomic.Int64
	err  atomic.Pointer[error]
}

// Size returns how much of the file is used.
func (p *Pack) Size() int64 { return p.size.Load() }

// Err returns why the pack is incomplete. That does not stop a scan, so that a
// full disk costs only the pack.
func (p *Pack) Err() error {
	if err := p.err.Load(); err != nil {
		return *err
	}
	return nil
}

// Add hashes a file and copies it into the pack, which may be nil.
func (p *Pack) Add(file *os.File) (Content, error) {
	c, err := measure(file)
	if err != nil {
		return c, err
	}
	if p != nil {
		var length int64
		for _, extent := range c.extents() {
			length += extent.Length
		}
		c.Offset = p.size.Add(length) - length
	}
	hash, check := c.newHash(), crc32.New(castagnoli)
	err = c.transfer(io.MultiWriter(hash, check), func(chunk []byte, inFile, inPack int64) error {
		if _, err := file.ReadAt(chunk, inFile); err != nil {
			return fmt.Errorf("read %s: %w", file.Name(), err)
		}
		if p != nil && p.Err() == nil {
			if _, err := p.File.WriteAt(chunk, inPack); err != nil {
				p.err.Store(&err)
			}
		}
		return nil
	})
	c.Hash, c.Check, c.HasCheck = Hash(hash.Sum(nil)), check.Sum32(), true
	return c, err
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (c *Content) newHash() hash.Hash {
	sum := sha256.New()
	if c.Sparse {
		fmt.Fprintln(sum, c.Size, c.Extents)
	}
	return sum
}

func measure(file *os.File) (Content, error) {
	var st unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &st); err != nil {
		return Content{}, err
	}
	// Small holes are not worth telling a file from its dense twin.
	const largeHole = 1 << 20
	c := Content{Size: st.Size, Sparse: st.Size-st.Blocks*512 >= largeHole}
	for offset := int64(0); c.Sparse; {
		start, err := file.Seek(offset, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			break
		}
		if err == nil {
			offset, err = file.Seek(start, unix.SEEK_HOLE)
		}
		if err != nil {
			return c, err
		}
		c.Extents = append(c.Extents, Extent{start, offset - start})
	}
	return c, nil
}

// Extract checks the content and copies it to an empty file. Without a file, it
// checks by the hash.
func (c *Content) Extract(pack io.ReaderAt, file *os.File) error {
	return c.extract(pack, file, file == nil)
}

// IsIn reports whether a pack holds the content, by the quickest check it has.
func (c *Content) IsIn(pack io.ReaderAt) bool { return c.extract(pack, nil, false) == nil }

func (c *Content) extract(pack io.ReaderAt, file *os.File, byHash bool) error {
	sum, want := hash.Hash(crc32.New(castagnoli)), binary.BigEndian.AppendUint32(nil, c.Check)
	if byHash || !c.HasCheck {
		sum, want = c.newHash(), c.Hash[:]
	}
	err := c.transfer(sum, func(chunk []byte, inFile, inPack int64) error {
		if _, err := pack.ReadAt(chunk, inPack); err != nil {
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		if file == nil {
			return nil
		}
		_, err := file.WriteAt(chunk, inFile)
		return err
	})
	switch {
	case err != nil:
		return err
	case !bytes.Equal(sum.Sum(nil), want):
		return ErrDamaged
	case c.Sparse && file != nil:
		return file.Truncate(c.Size)
	}
	return nil
}

var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// transfer has move fill each chunk in turn, and writes them to sum.
func (c *Content) transfer(sum io.Writer, move func(chunk []byte, inFile, inPack int64) error) error {
	buffer := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buffer)
	inPack := c.Offset
	for _, extent := range c.extents() {
		for done := int64(0); done < extent.Length; {
			chunk := buffer[:min(int64(len(buffer)), extent.Length-done)]
			if err := move(chunk, extent.Offset+done, inPack); err != nil {
				return err
			}
			_, _ = sum.Write(chunk)
			done, inPack = done+int64(len(chunk)), inPack+int64(len(chunk))
		}
	}
	return nil
}

// Describe hashes the regular file at path.
func Describe(path string) (Content, error) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return Content{}, err
	}
	file, err := open(path, unix.O_RDONLY)
	if err != nil {
		return Content{}, err
	}
	defer file.Close()
	return (*Pack)(nil).Add(file)
}
