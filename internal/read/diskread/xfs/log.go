package xfs

import (
	"io"

	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const (
	logSector      = 512
	logMagic       = 0xfeedbabe
	logUnmountFlag = 0x20     // XLOG_UNMOUNT_TRANS
	logCycleSize   = 32 << 10 // the record bytes that one header sector covers
)

// logIsClean reports whether the newest record says "unmounted". Otherwise
// the log holds changes that the rest of the disk lacks.
func logIsClean(log *io.SectionReader) bool {
	raw.Require(log.Size() > 0 && log.Size() <= 2<<30, "xfs log size")
	newest, newestLSN := int64(-1), int64(-1)
	buf := make(raw.Bytes, 1<<20)
	for start := int64(0); start < log.Size(); start += buf.Len() {
		chunk := buf[:min(buf.Len(), log.Size()-start)]
		raw.ReadInto(log, start, chunk)
		for at := int64(0); at < chunk.Len(); at += logSector {
			if chunk.BE32(at) == logMagic && chunk.BE64(at+16) > newestLSN {
				newest, newestLSN = start+at, chunk.BE64(at+16)
			}
		}
	}
	if newest < 0 {
		return true
	}
	h := raw.Read(log, newest, logSector)
	headerSectors := int64(1)
	if h.BE32(8)&2 != 0 { // log version 2
		headerSectors = max((h.BE32(320)+logCycleSize-1)/logCycleSize, 1)
	}
	operation := raw.Read(log, (newest+headerSectors*logSector)%log.Size(), 12)
	return h.BE32(40) == 1 && operation.U8(9)&logUnmountFlag != 0
}
