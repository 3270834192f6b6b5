package qcow

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"

	"github.com/ingot/ingot/formats/internal/sparse"
)

const (
	sectorSize = 512
	entrySize  = 8 // in the L1, L2 and refcount tables

	flagCopied     = 1 << 63 // QCOW_OFLAG_COPIED: the count is exactly one
	flagCompressed = 1 << 62 // QCOW_OFLAG_COMPRESSED

	maxL1Size            = 32 << 20 // QCOW_MAX_L1_SIZE
	maxRefcountTableSize = 8 << 20  // QCOW_MAX_REFTABLE_SIZE

	// A cluster that did not shrink must start on a boundary, which wastes
	// half a cluster after compressed data. Up to heldSize bytes of such
	// clusters wait, so that they share one boundary.
	heldSize = 8 << 20

	writeBufferSize = 256 << 10
)

// image appends clusters, given in guest order, and the tables that map them.
type image struct {
	options     Options
	clusterSize int64
	clusterBits int
	size        int64 // of the guest's disk

	file io.WriterAt
	tail *bufio.Writer
	end  int64 // of the file, counting what tail buffers
	err  error // the first of tail

	l1        []byte
	l2        []byte
	l2Index   int64    // the L1 entry of l2, or -1 while l2 is empty
	refcounts []uint16 // of each cluster of the file

	held      []byte
	heldSlots []int64 // their entries in l2
}

func newImage(file io.WriterAt, size int64, options Options) (*image, error) {
	clusterSize := options.ClusterSize
	l2Span := clusterSize / entrySize * clusterSize
	l1Size := sparse.RoundUp(size, l2Span) / l2Span * entrySize
	if l1Size > maxL1Size {
		return nil, fmt.Errorf("a disk of %d bytes needs a cluster_size above %d", size, clusterSize)
	}
	m := &image{
		options:     options,
		clusterSize: clusterSize,
		clusterBits: bits.TrailingZeros64(uint64(clusterSize)),
		size:        sparse.RoundUp(size, sectorSize),
		file:        file,
		tail:        bufio.NewWriterSize(io.NewOffsetWriter(file, 0), writeBufferSize),
		l1:          make([]byte, l1Size),
		l2:          make([]byte, clusterSize),
		l2Index:     -1,
	}
	// Room for the header and the L1 table, which finish fills in.
	m.appendAligned(m.l2)
	m.appendAligned(m.l1)
	m.align()
	return m, m.err
}

// add stores a guest cluster, in the form that a packer gives it.
func (m *image) add(guest int64, stored []byte) error {
	if len(stored) == 0 {
		return nil
	}
	perTable := m.clusterSize / entrySize
	if index := guest / perTable; index != m.l2Index {
		m.flushL2()
		m.l2Index = index
	}
	slot := guest % perTable
	switch {
	case int64(len(stored)) < m.clusterSize:
		putEntry(m.l2, slot, m.appendCompressed(stored))
	case m.end%m.clusterSize == 0:
		putEntry(m.l2, slot, flagCopied|m.appendAligned(stored))
	default:
		m.hold(slot, stored)
	}
	return m.err
}

func putEntry(table []byte, index int64, entry uint64) {
	binary.BigEndian.PutUint64(table[index*entrySize:], entry)
}

func (m *image) hold(slot int64, cluster []byte) {
	if m.held == nil {
		m.held = make([]byte, 0, heldSize)
	}
	m.held, m.heldSlots = append(m.held, cluster...), append(m.heldSlots, slot)
	if len(m.held) == heldSize {
		m.flushHeld()
	}
}

func (m *image) flushHeld() {
	offset := m.appendAligned(m.held)
	for i, slot := range m.heldSlots {
		putEntry(m.l2, slot, flagCopied|(offset+uint64(i)<<m.clusterBits))
	}
	m.held, m.heldSlots = m.held[:0], m.heldSlots[:0]
}

func (m *image) flushL2() {
	if m.l2Index < 0 {
		return
	}
	m.flushHeld()
	putEntry(m.l1, m.l2Index, flagCopied|m.appendAligned(m.l2))
	clear(m.l2)
	m.l2Index = -1
}

// appendCompressed returns the L2 entry: the offset, and above it the number
// of further sectors that the stream reaches into.
func (m *image) appendCompressed(stream []byte) uint64 {
	offset := m.appendCounted(stream)
	moreSectors := uint64(m.end-1)/sectorSize - offset/sectorSize
	return flagCompressed | moreSectors<<(70-m.clusterBits) | offset
}

func (m *image) appendAligned(data []byte) uint64 {
	m.align()
	return m.appendCounted(data)
}

// appendCounted adds one reference to every cluster that data touches. A count
// cannot overflow: no cluster compresses to a 65,536th of its size.
func (m *image) appendCounted(data []byte) uint64 {
	offset := m.end
	m.write(data)
	for cluster := offset >> m.clusterBits; cluster<<m.clusterBits < m.end; cluster++ {
		if cluster == int64(len(m.refcounts)) {
			m.refcounts = append(m.refcounts, 0)
		}
		m.refcounts[cluster]++
	}
	return uint64(offset)
}

func (m *image) align() {
	m.write(make([]byte, sparse.RoundUp(m.end, m.clusterSize)-m.end))
}

func (m *image) write(data []byte) {
	// After one failure a bufio.Writer returns it for every write.
	_, m.err = m.tail.Write(data)
	m.end += int64(len(data))
}

// clustersFor returns the number of clusters that hold size bytes.
func (m *image) clustersFor(size int64) int64 {
	return sparse.RoundUp(size, m.clusterSize) >> m.clusterBits
}

// appendRefcounts ends the file with the refcount blocks and their table.
func (m *image) appendRefcounts() (tableOffset, tableClusters int64) {
	// They count themselves too, so they grow until they fit.
	var blocks int64
	for used := int64(len(m.refcounts)); ; {
		needed := m.clustersFor((used + blocks + tableClusters) * refcountSize)
		if needed == blocks {
			break
		}
		blocks, tableClusters = needed, m.clustersFor(needed*entrySize)
	}
	for range blocks + tableClusters {
		m.refcounts = append(m.refcounts, 1)
	}
	table, block := make([]byte, tableClusters*m.clusterSize), make([]byte, m.clusterSize)
	perBlock := m.clusterSize / refcountSize
	for i := range blocks {
		clear(block)
		for j, count := range m.refcounts[i*perBlock : min((i+1)*perBlock, int64(len(m.refcounts)))] {
			binary.BigEndian.PutUint16(block[j*refcountSize:], count)
		}
		putEntry(table, i, uint64(m.end))
		m.write(block)
	}
	tableOffset = m.end
	m.write(table)
	return tableOffset, tableClusters
}

func (m *image) finish() error {
	m.flushL2()
	tableOffset, tableClusters := m.appendRefcounts()
	if tableClusters*m.clusterSize > maxRefcountTableSize {
		return fmt.Errorf("an image of %d bytes needs a cluster_size above %d", m.end, m.clusterSize)
	}
	if err := m.tail.Flush(); err != nil {
		return err
	}
	if _, err := m.file.WriteAt(m.l1, m.clusterSize); err != nil {
		return err
	}
	encoded, err := header{
		Version:               uint32(m.options.Version),
		ClusterBits:           uint32(m.clusterBits),
		Size:                  uint64(m.size),
		L1Size:                uint32(len(m.l1) / entrySize),
		L1TableOffset:         uint64(m.clusterSize),
		RefcountTableOffset:   uint64(tableOffset),
		RefcountTableClusters: uint32(tableClusters),
	}.encode(m.options.Compression)
	if err != nil {
		return err
	}
	_, err = m.file.WriteAt(encoded, 0)
	return err
}
