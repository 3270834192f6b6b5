package deflate

import (
	"math/bits"
	"slices"
)

// code is a symbol's bits, in the order in which they are written.
type code struct {
	bits   uint16
	length uint8
}

// makeCodes fills codes with a complete prefix code of at most limit bits.
func makeCodes(codes []code, counts []uint32, limit int) {
	const symbolBits = 9
	var buffer [literalSymbols]uint32
	used := buffer[:0]
	for symbol, count := range counts {
		if count > 0 {
			used = append(used, count<<symbolBits|uint32(symbol))
		}
	}
	// Readers want two symbols or more.
	for symbol := 0; len(used) < 2; symbol++ {
		if counts[symbol] == 0 {
			used = append(used, 1<<symbolBits|uint32(symbol))
		}
	}
	slices.Sort(used)
	var weights [2 * literalSymbols]uint32
	for i, entry := range used {
		weights[i] = entry >> symbolBits
	}
	perLength := countLengths(weights[:2*len(used)-1], limit)

	clear(codes)
	for length := limit; length > 0; length-- {
		for _, entry := range used[:perLength[length]] {
			codes[entry&(1<<symbolBits-1)].length = uint8(length)
		}
		used = used[perLength[length]:]
	}
	var next [16]uint16
	for length := 2; length <= limit; length++ {
		next[length] = (next[length-1] + uint16(perLength[length-1])) << 1
	}
	for i := range codes {
		if length := codes[i].length; length > 0 {
			codes[i].bits = bits.Reverse16(next[length]) >> (16 - length)
			next[length]++
		}
	}
}

// countLengths returns how many codes have each length. nodes starts with the
// leaves' weights, rising, and has room for the inner nodes.
func countLengths(nodes []uint32, limit int) (perLength [16]int) {
	var parents, depths [2 * literalSymbols]uint16
	leaves := (len(nodes) + 1) / 2
	for leaf, inner, made := 0, leaves, leaves; made < len(nodes); made++ {
		for range 2 {
			lightest := &inner
			if leaf < leaves && (inner == made || nodes[leaf] <= nodes[inner]) {
				lightest = &leaf
			}
			nodes[made] += nodes[*lightest]
			parents[*lightest] = uint16(made)
			*lightest++
		}
	}
	// Each inner node splits a code in two. One that lies too deep splits a shorter one instead.
	perLength[1] = 2
	for node := len(nodes) - 2; node >= leaves; node-- {
		depths[node] = depths[parents[node]] + 1
		length := min(int(depths[node]), limit-1)
		for perLength[length] == 0 {
			length--
		}
		perLength[length]--
		perLength[length+1] += 2
	}
	return perLength
}
