// Package raw reads the fields of on-disk structures that may be damaged.
//
// Any length or offset on a disk can be wrong. Instead of returning an error
// for each field, the functions here abandon the parse with Fail, and a
// reader's exported functions turn that into an error by deferring Catch.
package raw

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// MaxRead bounds one structure, and so one allocation.
const MaxRead = 32 << 20

// ErrCutOff says that a structure or file lies past the end of the image.
var ErrCutOff = errors.New("the image is cut off or damaged: data lies past its end")

type failure struct{ error }

// Fail abandons the parse.
func Fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// Check abandons the parse if err is set.
func Check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Require abandons the parse, naming the damaged structure, unless ok.
func Require(ok bool, structure string) {
	if !ok {
		Fail("damaged %s", structure)
	}
}

// Catch, when deferred, stores the reason for an abandoned parse. Any other
// panic is a bug and goes on.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.error
	default:
		panic(r)
	}
}

// Read returns n bytes at an offset.
func Read(r io.ReaderAt, offset, n int64) Bytes {
	Require(n >= 0 && n <= MaxRead, "length field")
	b := make([]byte, n)
	ReadInto(r, offset, b)
	return b
}

// ReadInto fills b from an offset.
func ReadInto(r io.ReaderAt, offset int64, b []byte) {
	Require(offset >= 0, "offset field")
	if n, err := r.ReadAt(b, offset); n < len(b) {
		if err == io.EOF {
			err = ErrCutOff
		}
		Check(err)
	}
}

// HasMagic reports whether r holds magic at an offset.
func HasMagic(r io.ReaderAt, offset int64, magic string) bool {
	b := make([]byte, len(magic))
	n, _ := r.ReadAt(b, offset)
	return string(b[:n]) == magic
}

// Bytes is one structure. Its numbers are all int64, so that they mix freely;
// a 64-bit field with its top bit set is negative.
type Bytes []byte

// Len returns the length.
func (b Bytes) Len() int64 { return int64(len(b)) }

// Slice returns n bytes at an offset.
func (b Bytes) Slice(at, n int64) Bytes {
	Require(at >= 0 && n >= 0 && at <= b.Len() && n <= b.Len()-at, "structure: a field lies outside it")
	return b[at : at+n]
}

// From returns all bytes from an offset.
func (b Bytes) From(at int64) Bytes { return b.Slice(at, b.Len()-at) }

// String returns n bytes as they are.
func (b Bytes) String(at, n int64) string { return string(b.Slice(at, n)) }

// CString returns a field of n bytes up to its first NUL.
func (b Bytes) CString(at, n int64) string {
	text, _, _ := bytes.Cut(b.Slice(at, n), []byte{0})
	return string(text)
}

// UUID returns 16 bytes in the usual text form.
func (b Bytes) UUID(at int64) string {
	u := []byte(b.Slice(at, 16))
	return fmt.Sprintf("%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:])
}

// U8 returns one byte.
func (b Bytes) U8(at int64) int64 { return int64(b.Slice(at, 1)[0]) }

// LE16 returns a little-endian number, as do LE32 and LE64.
func (b Bytes) LE16(at int64) int64 { return int64(binary.LittleEndian.Uint16(b.Slice(at, 2))) }
func (b Bytes) LE32(at int64) int64 { return int64(binary.LittleEndian.Uint32(b.Slice(at, 4))) }
func (b Bytes) LE64(at int64) int64 { return int64(binary.LittleEndian.Uint64(b.Slice(at, 8))) }

// BE16 returns a big-endian number, as do BE32 and BE64.
func (b Bytes) BE16(at int64) int64 { return int64(binary.BigEndian.Uint16(b.Slice(at, 2))) }
func (b Bytes) BE32(at int64) int64 { return int64(binary.BigEndian.Uint32(b.Slice(at, 4))) }
func (b Bytes) BE64(at int64) int64 { return int64(binary.BigEndian.Uint64(b.Slice(at, 8))) }

// Visited stops a walk over blocks that point to one another from looping.
type Visited map[int64]bool

// Enter abandons the parse if the block was entered before.
func (v Visited) Enter(block int64) {
	Require(!v[block], "tree: a block is reached twice")
	v[block] = true
}
