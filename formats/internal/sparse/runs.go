package sparse

import (
	"context"
	"os"
)

const pieceSize = 1 << 20

// Runs visits, in order, the runs of whole blocks of a file that are not all
// zeros. The last block is padded. A long run comes in several pieces, and the
// slice is reused after visit returns.
func Runs(ctx context.Context, file *os.File, block int64, visit func(offset int64, data []byte) error) error {
	m, err := Scan(file, block)
	if err != nil {
		return err
	}
	return m.Each(ctx, file, max(pieceSize, block), nil, func(offset int64, data []byte) error {
		return EachRun(offset, data, int(block), visit)
	})
}

// EachRun visits the runs of blocks in data that are not all zeros.
func EachRun(offset int64, data []byte, block int, visit func(offset int64, data []byte) error) error {
	for start := 0; start < len(data); {
		end := start
		for end < len(data) && !IsZero(data[end:end+block]) {
			end += block
		}
		if end > start {
			if err := visit(offset+int64(start), data[start:end]); err != nil {
				return err
			}
		}
		start = end + block
	}
	return nil
}
