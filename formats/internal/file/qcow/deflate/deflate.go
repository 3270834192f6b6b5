// Package deflate compresses clusters for QEMU, which reads them with a window
// of 4 KiB (RFC 1951).
//
// Go's libraries offer such a window only with their fastest search, which
// makes images 3% larger than qemu-img's. This one searches a little more, and
// starts a new block where one file of the disk gives way to another kind.
package deflate

// segmentSize is that of a filesystem's block, at which files begin.
const segmentSize = 4096

// Encoder keeps the buffers for one stream at a time.
type Encoder struct {
	finder   finder
	writer   writer
	matches  []match
	pending  histogram
	incoming histogram
}

// Encode returns a raw deflate stream that depends on nothing but data. It is
// valid until the next call.
func (e *Encoder) Encode(data []byte) []byte {
	e.finder = finder{}
	e.writer.reset(len(data))
	e.matches, e.pending = e.matches[:0], histogram{}
	start, cost := 0, int64(0)
	for at := 0; at < len(data); {
		earlier, segment := len(e.matches), at
		e.incoming = histogram{}
		e.matches, at = e.finder.scan(data, at, min((at/segmentSize+1)*segmentSize, len(data)), e.matches, &e.incoming)
		alone, joined := e.incoming.cost(&histogram{}), e.incoming.cost(&e.pending)
		if segment == start || joined <= cost+alone {
			e.pending.add(&e.incoming)
			cost = joined
			continue
		}
		e.writer.block(data[:segment], start, e.matches[:earlier], &e.pending, false)
		e.matches = append(e.matches[:0], e.matches[earlier:]...)
		start, cost, e.pending = segment, alone, e.incoming
	}
	e.writer.block(data, start, e.matches, &e.pending, true)
	return e.writer.finish()
}
