package deflate

import (
	"math"
	"math/bits"
)

const (
	endOfBlock      = 256
	literalSymbols  = 286
	distanceSymbols = 24 // as far as the window reaches
)

// histogram counts the symbols of a block: literals and lengths, then distances.
type histogram [literalSymbols + distanceSymbols]uint32

// lengthSymbol and distanceSymbol also return how many bits of the value follow.
func lengthSymbol(length int) (symbol int, extra uint) {
	if length == longest {
		return literalSymbols - 1, 0
	}
	extra = uint(bits.Len(uint(length-shortest) >> 3))
	return endOfBlock + 1 + int(extra)*4 + (length-shortest)>>extra, extra
}

func distanceSymbol(distance int) (symbol int, extra uint) {
	extra = uint(bits.Len(uint(distance-1) >> 2))
	return literalSymbols + int(extra)*2 + (distance-1)>>extra, extra
}

func (h *histogram) addLiterals(literals []byte) {
	for _, literal := range literals {
		h[literal]++
	}
}

func (h *histogram) addMatch(length, distance int) {
	symbol, _ := lengthSymbol(length)
	h[symbol]++
	symbol, _ = distanceSymbol(distance)
	h[symbol]++
}

func (h *histogram) add(other *histogram) {
	for i, count := range other {
		h[i] += count
	}
}

// cost estimates the bits of one block for both histograms, its table included.
func (h *histogram) cost(other *histogram) int64 {
	const perBlock, perSymbol = 80, 3
	total := int64(perBlock * oneBit)
	for _, alphabet := range [][2]int{{0, literalSymbols}, {literalSymbols, len(h)}} {
		sum := uint32(0)
		for i := alphabet[0]; i < alphabet[1]; i++ {
			if count := h[i] + other[i]; count > 0 {
				sum += count
				total += perSymbol*oneBit - weigh(count)
			}
		}
		total += weigh(sum)
	}
	return total
}

// Costs are integers, so that every processor makes the same choices.
const oneBit = 1 << 10

var logarithms = func() (table [1 << 10]int64) {
	for n := 1; n < len(table); n++ {
		table[n] = int64(math.Round(math.Log2(float64(n)) * oneBit))
	}
	return table
}()

// weigh returns n·log₂(n).
func weigh(n uint32) int64 {
	shift := bits.Len32(n >> 10)
	return int64(n) * (logarithms[n>>shift] + int64(shift)*oneBit)
}
