package unpack

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// MaxFileSize is the largest file accepted, holes included: ext4's own limit.
const MaxFileSize = 16 << 40

func (w *Writer) writeFile(place string, h *tar.Header, content io.Reader) error {
	if h.Size < 0 || h.Size > MaxFileSize {
		return fmt.Errorf("its size, %d bytes, is beyond the limit of 16 TiB", h.Size)
	}
	// O_EXCL never follows a link. os.OpenFile would spend calls on the poller.
	fd, err := unix.Open(place, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return &os.PathError{Op: "create", Path: place, Err: err}
	}
	file := os.NewFile(uintptr(fd), place)
	defer file.Close()
	if err := w.copyContent(file, h, content); err != nil {
		return err
	}
	return file.Close()
}

// IsSparse reports whether an entry has holes, which archive/tar hands over as zeros.
func IsSparse(h *tar.Header) bool {
	return h.Typeflag == tar.TypeGNUSparse || h.PAXRecords["GNU.sparse.major"] != "" || h.PAXRecords["GNU.sparse.size"] != ""
}

func (w *Writer) copyContent(file *os.File, h *tar.Header, content io.Reader) error {
	sparse, knowsHoles := content.(Sparse)
	findHoles := IsSparse(h)
	for offset := int64(0); offset < h.Size; {
		if knowsHoles {
			if hole := sparse.SkipHole(); hole > 0 {
				offset += hole
				continue
			}
		}
		n, err := io.ReadAtLeast(content, w.buf[:min(int64(len(w.buf)), h.Size-offset)], 1)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return err
		}
		if findHoles {
			err = WriteSparse(file, w.buf[:n], offset)
		} else {
			_, err = file.WriteAt(w.buf[:n], offset)
		}
		if err != nil {
			return err
		}
		offset += int64(n)
	}
	if knowsHoles || findHoles {
		return file.Truncate(h.Size)
	}
	return nil
}

var zeros [4096]byte

// WriteSparse writes data to a fresh part of a file, leaving out blocks of
// zeros. The caller sets the file's length afterwards.
func WriteSparse(file io.WriterAt, data []byte, offset int64) error {
	start := 0
	for at := 0; at < len(data); at += len(zeros) {
		block := data[at:min(at+len(zeros), len(data))]
		if !bytes.Equal(block, zeros[:len(block)]) {
			continue
		}
		if _, err := file.WriteAt(data[start:at], offset+int64(start)); err != nil {
			return err
		}
		start = at + len(block)
	}
	_, err := file.WriteAt(data[start:], offset+int64(start))
	return err
}
