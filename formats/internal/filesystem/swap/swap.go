// Package swap writes the header of a Linux swap area.
package swap

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/google/uuid"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
)

const (
	pageSize = 4096
	magic    = "SWAPSPACE2"

	// Offsets in the kernel's union swap_header.
	versionAt  = 1024
	lastPageAt = 1028
	uuidAt     = 1036
	labelAt    = 1052
)

// Write makes a swap area for a kernel with 4 KiB pages.
func Write(_ context.Context, job *mkfs.Job) error {
	id, err := uuid.Parse(job.UUID)
	if err != nil {
		return err
	}
	page := make([]byte, pageSize)
	binary.LittleEndian.PutUint32(page[versionAt:], 1)
	binary.LittleEndian.PutUint32(page[lastPageAt:], uint32(min(job.Size/pageSize, math.MaxUint32)-1))
	copy(page[uuidAt:], id[:])
	copy(page[labelAt:], job.Label)
	copy(page[pageSize-len(magic):], magic)
	_, err = job.Volume.WriteAt(page, 0)
	return err
}
