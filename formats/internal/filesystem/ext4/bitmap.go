package ext4

import "math/bits"

const bitmapBits = 8 * blockSize

// bitmap is a block with a bit set for each block, or inode, in use.
type bitmap []byte

// newBitmap has the bits from size on set, as they must be on disk.
func newBitmap(size int64) bitmap {
	b := make(bitmap, blockSize)
	b.set(blockRange{size, bitmapBits - size})
	return b
}

func (b bitmap) set(r blockRange) {
	for i, end := r.first, r.first+r.count; i < end; i++ {
		if i%8 == 0 && i+8 <= end {
			b[i/8], i = 0xff, i+7
		} else {
			b[i/8] |= 1 << (i % 8)
		}
	}
}

func (b bitmap) clear(i int64) { b[i/8] &^= 1 << (i % 8) }

func (b bitmap) word(i int64) uint64 { return le.Uint64(b[i/64*8:]) }

func (b bitmap) countFree() (free uint16) {
	for i := int64(0); i < bitmapBits; i += 64 {
		free += uint16(bits.OnesCount64(^b.word(i)))
	}
	return free
}

// next returns the first bit from i on that is set, after an exclusive or with flip.
func (b bitmap) next(i int64, flip uint64) int64 {
	for ; i < bitmapBits; i += 64 - i%64 {
		if word := (b.word(i) ^ flip) >> (i % 64); word != 0 {
			return i + int64(bits.TrailingZeros64(word))
		}
	}
	return bitmapBits
}

// ranges returns the runs of set bits and of clear ones.
func (b bitmap) ranges() (used, free []blockRange) {
	for start := int64(0); start < bitmapBits; {
		middle := b.next(start, ^uint64(0))
		end := b.next(middle, 0)
		if middle > start {
			used = append(used, blockRange{start, middle - start})
		}
		if end > middle {
			free = append(free, blockRange{middle, end - middle})
		}
		start = end
	}
	return used, free
}
