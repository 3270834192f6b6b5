package clusterstore

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sort"
	"sync/atomic"
)

// A pack is its values, an index of entries in the order of their keys, and a
// trailer: the number of entries, the checksum of the index, and the magic.
// Numbers are big-endian, and checksums are CRC-32C.
const (
	magic       = "ingotcl1"
	trailerSize = 4 + 4 + 8
	keySize     = 32
	entrySize   = keySize + 8 + 4 + 4
)

// ErrDamaged means that a pack does not hold what was written to it.
var ErrDamaged = errors.New("the stored clusters are damaged")

var (
	order      = binary.BigEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// entry locates a value.
type entry struct {
	key              Key
	offset           int64
	length, checksum uint32
}

func (e entry) append(index []byte) []byte {
	index = order.AppendUint64(append(index, e.key[:]...), uint64(e.offset))
	return order.AppendUint32(order.AppendUint32(index, e.length), e.checksum)
}

func (e entry) read(file io.ReaderAt, buffer []byte) ([]byte, error) {
	value := slices.Grow(buffer[:0], int(e.length))[:e.length]
	if _, err := file.ReadAt(value, e.offset); err != nil || crc32.Checksum(value, castagnoli) != e.checksum {
		return nil, ErrDamaged
	}
	return value, nil
}

// pack is an open pack.
type pack struct {
	file    *os.File
	size    int64
	index   []byte
	used    []atomic.Bool // for each entry
	damaged atomic.Bool
}

func openPack(path string) (*pack, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	p := &pack{file: file}
	if err := p.readIndex(); err != nil {
		file.Close()
		return nil, err
	}
	return p, nil
}

func (p *pack) readIndex() (err error) {
	if p.size, err = p.file.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	var trailer [trailerSize]byte
	if _, err := p.file.ReadAt(trailer[:], p.size-trailerSize); err != nil || string(trailer[8:]) != magic {
		return ErrDamaged
	}
	count := int64(order.Uint32(trailer[:]))
	start := p.size - trailerSize - count*entrySize
	if start < 0 {
		return ErrDamaged
	}
	// Checked as a stream first, so that a damaged count allocates nothing.
	sum := crc32.New(castagnoli)
	if _, err := io.Copy(sum, io.NewSectionReader(p.file, start, count*entrySize)); err != nil || sum.Sum32() != order.Uint32(trailer[4:]) {
		return ErrDamaged
	}
	p.index, p.used = make([]byte, count*entrySize), make([]atomic.Bool, count)
	_, err = p.file.ReadAt(p.index, start)
	return err
}

func (p *pack) entry(i int) entry {
	raw := p.index[i*entrySize:]
	return entry{Key(raw), int64(order.Uint64(raw[keySize:])), order.Uint32(raw[keySize+8:]), order.Uint32(raw[keySize+12:])}
}

func (p *pack) get(key Key, buffer []byte) (value []byte, found bool) {
	i, found := sort.Find(len(p.used), func(i int) int { return bytes.Compare(key[:], p.index[i*entrySize:][:keySize]) })
	if !found {
		return nil, false
	}
	value, err := p.entry(i).read(p.file, buffer)
	if err != nil {
		p.damaged.Store(true)
		return nil, false
	}
	p.used[i].Store(true)
	return value, true
}

// usedEntries returns what get has returned, in the order of the file.
func (p *pack) usedEntries() (entries []entry) {
	for i := range p.used {
		if p.used[i].Load() {
			entries = append(entries, p.entry(i))
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.offset, b.offset) })
	return entries
}

func (p *pack) usedBytes() (total int64) {
	for i := range p.used {
		if p.used[i].Load() {
			total += entrySize + int64(p.entry(i).length)
		}
	}
	return total
}

// Verify reads a whole pack and checks it.
func Verify(path string) error {
	p, err := openPack(path)
	if err != nil {
		return err
	}
	defer p.file.Close()
	var buffer []byte
	for i := range p.used {
		if buffer, err = p.entry(i).read(p.file, buffer); err != nil {
			return err
		}
	}
	return nil
}
