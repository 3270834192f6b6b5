package ext4

import "math/bits"

// hashName is the half MD4 hash of a directory's index, with signed characters.
func hashName(name string, state [4]uint32) uint32 {
	const chunk, endOfDirectory = 32, 0xfffffffe
	for at := 0; at < len(name); at += chunk {
		rest := name[at:]
		var words [chunk / 4]uint32
		for i := range words {
			words[i] = uint32(len(rest)) * 0x01010101
		}
		for i := range min(len(rest), chunk) {
			words[i/4] = words[i/4]<<8 + uint32(int8(rest[i]))
		}
		halfMD4(&state, &words)
	}
	return min(state[1]&^1, endOfDirectory-2)
}

// rounds are those of MD4 (RFC 1320), over eight words instead of sixteen.
var rounds = [...]struct {
	mix      func(x, y, z uint32) uint32
	constant uint32
	words    [8]int
	shifts   [4]int
}{
	{func(x, y, z uint32) uint32 { return x&y | ^x&z }, 0, [8]int{0, 1, 2, 3, 4, 5, 6, 7}, [4]int{3, 7, 11, 19}},
	{func(x, y, z uint32) uint32 { return x&y | x&z | y&z }, 0x5a827999, [8]int{1, 3, 5, 7, 0, 2, 4, 6}, [4]int{3, 5, 9, 13}},
	{func(x, y, z uint32) uint32 { return x ^ y ^ z }, 0x6ed9eba1, [8]int{3, 7, 2, 6, 1, 5, 0, 4}, [4]int{3, 9, 11, 15}},
}

func halfMD4(state *[4]uint32, words *[8]uint32) {
	a, b, c, d := state[0], state[1], state[2], state[3]
	for _, round := range &rounds {
		for step, word := range round.words {
			a, b, c, d = d, bits.RotateLeft32(a+round.mix(b, c, d)+words[word]+round.constant, round.shifts[step%4]), b, c
		}
	}
	*state = [4]uint32{state[0] + a, state[1] + b, state[2] + c, state[3] + d}
}
