package diskread

import (
	"io"
	"runtime"
	"sort"

	"github.com/ingot/ingot/internal/read/diskread/raw"
)

// Read returns n bytes of the file at an offset, with zeros for holes.
func (e Extents) Read(offset, n int64) raw.Bytes {
	raw.Require(offset >= 0 && n >= 0 && n <= raw.MaxRead, "length field")
	data := make([]byte, n)
	raw.ReadInto(e, offset, data)
	return data
}

// ReadAt fills p. The map has no end: what lies past the last extent is a hole.
func (e Extents) ReadAt(p []byte, offset int64) (int, error) {
	return io.ReadFull(e.Stream(offset, offset+int64(len(p))), p)
}

// Stream reads the file from one offset up to another.
func (e Extents) Stream(from, to int64) io.Reader {
	first := sort.Search(len(e), func(i int) bool { return e[i].Offset+e[i].Length > from })
	return &content{extents: e[first:], at: from, size: to}
}

// content reads a file from start to end. It is an unpack.Sparse.
type content struct {
	extents  Extents // those not yet finished
	at, size int64
	decoded  raw.Bytes      // of extents[0], once known
	ahead    []chan decoded // for the first extents, in order
}

type decoded struct {
	data raw.Bytes
	err  error
}

func (c *content) holeLength() int64 {
	if len(c.extents) == 0 {
		return c.size - c.at
	}
	return max(min(c.extents[0].Offset, c.size)-c.at, 0)
}

func (c *content) SkipHole() int64 {
	n := c.holeLength()
	c.at += n
	return n
}

func (c *content) Read(p []byte) (_ int, err error) {
	defer raw.Catch(&err)
	if c.at >= c.size {
		return 0, io.EOF
	}
	if hole := c.holeLength(); hole > 0 {
		p = p[:min(int64(len(p)), hole)]
		clear(p)
		c.at += int64(len(p))
		return len(p), nil
	}
	e := c.extents[0]
	within := c.at - e.Offset
	n := min(int64(len(p)), e.Length-within, c.size-c.at)
	if e.Decode == nil {
		raw.ReadInto(e.Source, e.At+within, p[:n])
	} else {
		copy(p, c.decode().Slice(within, n))
	}
	if c.at += n; within+n == e.Length {
		c.extents, c.decoded = c.extents[1:], nil
	}
	return int(n), nil
}

// decode returns the current extent, and sets other cores to the next ones.
func (c *content) decode() raw.Bytes {
	if c.decoded != nil {
		return c.decoded
	}
	if len(c.extents) == 1 && len(c.ahead) == 0 {
		c.decoded = c.extents[0].Decode()
		return c.decoded
	}
	window := min(2*runtime.GOMAXPROCS(0), 16, len(c.extents))
	for i := len(c.ahead); i < window && c.extents[i].Decode != nil && c.extents[i].Offset < c.size; i++ {
		c.ahead = append(c.ahead, startDecoding(c.extents[i]))
	}
	result := <-c.ahead[0]
	c.ahead = c.ahead[1:]
	raw.Check(result.err)
	c.decoded = result.data
	return c.decoded
}

func startDecoding(e Extent) chan decoded {
	done := make(chan decoded, 1)
	go func() {
		var result decoded
		defer func() { done <- result }()
		defer raw.Catch(&result.err)
		result.data = e.Decode()
	}()
	return done
}
