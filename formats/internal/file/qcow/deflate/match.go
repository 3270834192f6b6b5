package deflate

import (
	"encoding/binary"
	"math/bits"
)

const (
	window   = 4096
	shortest = 3
	longest  = 258

	hashBits = 14
	// depth is how many earlier places are tried; enough is a length that ends the search.
	depth  = 4
	enough = 32
	// A match of three bytes from further away costs more than the bytes.
	shortReach = 1024
)

// match repeats length bytes from distance before at.
type match struct {
	at               int32
	length, distance uint16
}

// finder remembers places by their low 16 bits. What it offers is always
// compared, so an entry that is out of date does no harm.
type finder struct {
	byFour, byThree [1 << hashBits]uint16
	previous        [window]uint16
}

func load32(data []byte, at int) uint32 { return binary.LittleEndian.Uint32(data[at : at+4 : at+4]) }
func load64(data []byte, at int) uint64 { return binary.LittleEndian.Uint64(data[at : at+8 : at+8]) }
func hash(bytes uint32) uint32          { return bytes * 0x1e35a7bd >> (32 - hashBits) }

// note returns the last places that may start with the same four and three bytes.
func (f *finder) note(bytes uint32, at int) (four, three uint16) {
	h4, h3 := hash(bytes), hash(bytes<<8)
	four, three = f.byFour[h4], f.byThree[h3]
	f.previous[at&(window-1)], f.byFour[h4], f.byThree[h3] = four, uint16(at), uint16(at)
	return four, three
}

func commonLength(data []byte, earlier, at int) int {
	length, most := 4, min(longest, len(data)-at)
	for ; length+8 <= most; length += 8 {
		if difference := load64(data, earlier+length) ^ load64(data, at+length); difference != 0 {
			return length + bits.TrailingZeros64(difference)>>3
		}
	}
	for length < most && data[earlier+length] == data[at+length] {
		length++
	}
	return length
}

// search follows the chain from candidate for a match longer than length.
func (f *finder) search(data []byte, at int, candidate uint16, length, tries int) (int, int) {
	bytes, reach, distance := load32(data, at), min(at, window), 0
	for nearer := 0; tries > 0 && at+length < len(data); tries-- {
		back := int(uint16(at) - candidate)
		if back <= nearer || back > reach {
			break
		}
		if earlier := at - back; data[earlier+length] == data[at+length] && load32(data, earlier) == bytes {
			if found := commonLength(data, earlier, at); found > length {
				if length, distance = found, back; found >= enough {
					break
				}
			}
		}
		nearer, candidate = back, f.previous[candidate&(window-1)]
	}
	return length, distance
}

// scan adds the matches that start from at until end, and returns where it stopped.
func (f *finder) scan(data []byte, at, end int, matches []match, counts *histogram) ([]match, int) {
	last, unmatched := min(end, len(data)-8), at
	for at < last {
		bytes := load32(data, at)
		four, three := f.note(bytes, at)
		length, distance := shortest, 0
		if uint16(at)-four <= window {
			length, distance = f.search(data, at, four, shortest, depth)
		}
		if distance == 0 {
			distance = int(uint16(at) - three)
			if distance == 0 || distance > min(at, shortReach) || (load32(data, at-distance)^bytes)<<8 != 0 {
				// Data that does not repeat is passed over ever faster.
				at += 1 + (at-unmatched)>>6
				continue
			}
		}
		noted := at + 1
		for length < enough && at+1 < last {
			four, _ = f.note(load32(data, noted), noted)
			noted++
			if uint16(at+1)-four > window {
				break
			}
			later, back := f.search(data, at+1, four, length, depth/2)
			if back == 0 {
				break
			}
			at, length, distance = at+1, later, back
		}
		counts.addLiterals(data[unmatched:at])
		counts.addMatch(length, distance)
		matches = append(matches, match{int32(at), uint16(length), uint16(distance)})
		at += length
		unmatched = at
		for noted = max(noted, at-enough); noted < min(at, len(data)-4); noted++ {
			f.note(load32(data, noted), noted)
		}
	}
	at = max(unmatched, end)
	counts.addLiterals(data[unmatched:at])
	return matches, at
}
