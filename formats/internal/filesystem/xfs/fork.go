package xfs

import "math"

// The forms of a fork: xfs_dinode_fmt.
const (
	formatDevice = iota
	formatLocal
	formatExtents
	formatTree
)

// fork is the part of an inode that holds, or leads to, its data or attributes.
type fork struct {
	format                uint8
	bytes                 []byte
	size, blocks, extents int64
}

// extent maps blocks of a file, from its block number first on.
type extent struct {
	first, count int64
	at           block
}

type extentList []extent

const (
	longestExtent = 1<<21 - 1
	extentBytes   = 16
)

// encode packs xfs_bmbt_rec: 54 bits of offset, 52 of place and 21 of length.
func (list extentList) encode() []byte {
	var words []uint64
	for _, e := range list {
		words = append(words, uint64(e.first)<<9|uint64(e.at)>>43, uint64(e.at)<<21|uint64(e.count))
	}
	return encode(words)
}

func (list *extentList) add(e extent) {
	if len(*list) > 0 {
		last := &(*list)[len(*list)-1]
		if last.first+last.count == e.first && last.at+block(last.count) == e.at && last.count+e.count <= longestExtent {
			last.count += e.count
			return
		}
	}
	*list = append(*list, e)
}

// unplaced makes a block of metadata, which must know its own address.
type unplaced func(address uint64) []byte

func (w *writer) placeBlocks(list *extentList, first int64, blocks []unplaced) error {
	for i, fill := range blocks {
		at, err := w.allocate(1)
		if err != nil {
			return err
		}
		w.put(at, fill(w.address(at)))
		list.add(extent{first: first + int64(i), count: 1, at: at})
	}
	return nil
}

// writeFork places blocks of metadata as all that a fork holds.
func (w *writer) writeFork(blocks []unplaced, size int64, owner uint64, room int) (fork, error) {
	var extents extentList
	if err := w.placeBlocks(&extents, 0, blocks); err != nil {
		return fork{}, err
	}
	return w.mapExtents(extents, size, owner, room)
}

// mapHeader is xfs_btree_block in its long form.
type mapHeader struct {
	Magic                   [4]byte
	Level, Count            uint16
	Left, Right, Address, _ uint64
	UUID                    [16]byte
	Owner, _                uint64
}

const (
	mapChecksumAt = 64
	mapMost       = (blockSize - 72) / extentBytes
)

// mapPointer leads to the block that maps a file from an offset on.
type mapPointer struct{ first, at uint64 }

// encodePointers lays out keys, room for the rest of most keys, and pointers.
func encodePointers(pointers []mapPointer, most int) []byte {
	words := make([]uint64, most+len(pointers))
	for i, p := range pointers {
		words[i], words[most+i] = p.first, p.at
	}
	return encode(words)
}

// mapExtents returns the fork for a list of extents: the list itself if it fits
// in room bytes, and otherwise the root of a B+tree.
func (w *writer) mapExtents(list extentList, size int64, owner uint64, room int) (fork, error) {
	f := fork{format: formatExtents, size: size, extents: int64(len(list))}
	for _, e := range list {
		f.blocks += e.count
	}
	if len(list)*extentBytes <= room {
		f.bytes = list.encode()
		return f, nil
	}
	pointers, err := writeMapLevel(w, 0, owner, list, func(part []extent) (uint64, []byte) {
		return uint64(part[0].first), extentList(part).encode()
	})
	rootMost := (room - 4) / extentBytes
	for level := uint16(1); err == nil; level++ {
		if f.blocks += int64(len(pointers)); len(pointers) <= rootMost {
			f.format, f.bytes = formatTree, encode(level, uint16(len(pointers)), encodePointers(pointers, rootMost))
			return f, nil
		}
		pointers, err = writeMapLevel(w, level, owner, pointers, func(part []mapPointer) (uint64, []byte) {
			return part[0].first, encodePointers(part, mapMost)
		})
	}
	return f, err
}

func writeMapLevel[T any](w *writer, level uint16, owner uint64, items []T, fill func([]T) (key uint64, body []byte)) ([]mapPointer, error) {
	parts := shares(items, mapMost)
	first, err := w.allocate(len(parts))
	if err != nil {
		return nil, err
	}
	var pointers []mapPointer
	for i, part := range parts {
		at := first + block(i)
		key, body := fill(part)
		left, right := siblings(uint64(at), i, len(parts), math.MaxUint64)
		header := mapHeader{
			Magic: magic("BMA3"), Level: level, Count: uint16(len(part)), Left: left, Right: right, Address: w.address(at), UUID: w.id, Owner: owner,
		}
		w.put(at, seal(encode(header, body), blockSize, mapChecksumAt))
		pointers = append(pointers, mapPointer{key, uint64(at)})
	}
	return pointers, nil
}
