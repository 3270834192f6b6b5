package qcow

import "encoding/binary"

const (
	magic = 0x514649fb // "QFI\xfb"

	headerSizeV2 = 72

	refcountOrder = 4 // 16-bit counts, the only width of version 2
	refcountSize  = 2

	incompatibleCompression = 1 << 3 // QCOW2_INCOMPAT_COMPRESSION
	compressionTypeZstd     = 1
)

// header is QEMU's QCowHeader. The zeros that follow it in the first cluster
// end the list of header extensions.
type header struct {
	Magic, Version        uint32
	BackingFileOffset     uint64
	BackingFileSize       uint32
	ClusterBits           uint32
	Size                  uint64
	CryptMethod           uint32
	L1Size                uint32
	L1TableOffset         uint64
	RefcountTableOffset   uint64
	RefcountTableClusters uint32
	Snapshots             uint32
	SnapshotsOffset       uint64

	// Version 3 goes on.
	IncompatibleFeatures uint64
	CompatibleFeatures   uint64
	AutoclearFeatures    uint64
	RefcountOrder        uint32
	HeaderLength         uint32
	CompressionType      uint8
	_                    [7]byte
}

func (h header) encode(compression Compression) ([]byte, error) {
	h.Magic, h.RefcountOrder, h.HeaderLength = magic, refcountOrder, uint32(binary.Size(h))
	if compression == Zstd {
		h.IncompatibleFeatures, h.CompressionType = incompatibleCompression, compressionTypeZstd
	}
	data, err := binary.Append(nil, binary.BigEndian, h)
	if err == nil && h.Version == 2 {
		data = data[:headerSizeV2]
	}
	return data, err
}
