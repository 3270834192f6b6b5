package deflate

import "encoding/binary"

// writer turns blocks into bits. All have a table of their own: the caller
// stores a cluster as it is if that is smaller.
type writer struct {
	out   []byte
	size  int
	bits  uint64
	count uint
	codes [len(histogram{})]code
}

func (w *writer) reset(inputSize int) {
	// No symbol takes more than 15 bits, and no table a tenth of a segment.
	if need := 2*inputSize + segmentSize; len(w.out) < need {
		w.out = make([]byte, need)
	}
	w.size, w.bits, w.count = 0, 0, 0
}

// put takes up to 56 bits between two calls of flush.
func (w *writer) put(value uint64, count uint) {
	w.bits |= value << (w.count & 63)
	w.count += count
}

func (w *writer) putCode(c code) { w.put(uint64(c.bits), uint(c.length)) }

func (w *writer) flush() {
	binary.LittleEndian.PutUint64(w.out[w.size:], w.bits)
	w.size += int(w.count >> 3)
	w.bits >>= w.count & 56
	w.count &= 7
}

func (w *writer) finish() []byte { return w.out[:w.size+int(w.count+7)>>3] }

// block writes data from at on.
func (w *writer) block(data []byte, at int, matches []match, counts *histogram, final bool) {
	const dynamicCodes = 2 << 1
	if final {
		w.put(dynamicCodes|1, 3)
	} else {
		w.put(dynamicCodes, 3)
	}
	counts[endOfBlock] = 1
	makeCodes(w.codes[:literalSymbols], counts[:literalSymbols], 15)
	makeCodes(w.codes[literalSymbols:], counts[literalSymbols:], 15)
	w.table()
	for _, m := range matches {
		w.literals(data[at:m.at])
		symbol, extra := lengthSymbol(int(m.length))
		w.putCode(w.codes[symbol])
		w.put(uint64(m.length-shortest)&(1<<extra-1), extra)
		symbol, extra = distanceSymbol(int(m.distance))
		w.putCode(w.codes[symbol])
		w.put(uint64(m.distance-1)&(1<<extra-1), extra)
		w.flush()
		at = int(m.at) + int(m.length)
	}
	w.literals(data[at:])
	w.putCode(w.codes[endOfBlock])
	w.flush()
}

func (w *writer) literals(data []byte) {
	for ; len(data) >= 3; data = data[3:] {
		a, b, c := w.codes[data[0]], w.codes[data[1]], w.codes[data[2]]
		w.put(uint64(a.bits)|(uint64(b.bits)|uint64(c.bits)<<(b.length&15))<<(a.length&15), uint(a.length+b.length+c.length))
		w.flush()
	}
	for _, literal := range data {
		w.putCode(w.codes[literal])
	}
	w.flush()
}

// tableOrder is that in which the lengths of the table's own code are sent.
var tableOrder = [...]int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

// table writes the codes' lengths, as in section 3.2.7 of the RFC.
func (w *writer) table() {
	type item struct{ symbol, extra, extraBits uint8 }
	items := make([]item, 0, len(w.codes))
	var counts [len(tableOrder)]uint32
	for i := 0; i < len(w.codes); {
		length, run := w.codes[i].length, 1
		for run < 138 && i+run < len(w.codes) && w.codes[i+run].length == length {
			run++
		}
		next := item{symbol: length}
		switch {
		case length == 0 && run >= 11:
			next = item{18, uint8(run - 11), 7}
		case length == 0 && run >= 3:
			next = item{17, uint8(run - 3), 3}
		case run >= 3 && i > 0 && w.codes[i-1].length == length:
			run = min(run, 6)
			next = item{16, uint8(run - 3), 2}
		default:
			run = 1
		}
		items, i = append(items, next), i+run
		counts[next.symbol]++
	}
	var codes [len(tableOrder)]code
	makeCodes(codes[:], counts[:], 7)
	sent := len(tableOrder)
	for sent > 4 && codes[tableOrder[sent-1]].length == 0 {
		sent--
	}
	w.put(literalSymbols-257, 5)
	w.put(distanceSymbols-1, 5)
	w.put(uint64(sent-4), 4)
	for _, symbol := range tableOrder[:sent] {
		w.put(uint64(codes[symbol].length), 3)
		w.flush()
	}
	for _, next := range items {
		w.putCode(codes[next.symbol])
		w.put(uint64(next.extra), uint(next.extraBits))
		w.flush()
	}
}
