package estimate

import (
	"path"

	"github.com/ingot/ingot/formats/internal/filesystem/subtree"
	"github.com/ingot/ingot/formats/tree"
)

// FAT estimates a FAT filesystem, which has neither holes nor hard links.
func FAT(content *subtree.Part, _ []string) Estimate {
	var sizes []int64
	directories := map[string]int64{}
	for _, e := range content.Entries {
		if e.Type == tree.Directory {
			directories[e.Path] += 2 * 32
		}
		directories[path.Dir(e.Path)] += 32 * (1 + divideUp(int64(len(path.Base(e.Path))), 13))
		sizes = append(sizes, e.Size)
	}
	for _, size := range directories {
		sizes = append(sizes, size)
	}
	total := func(cluster int64) (sum int64) {
		for _, size := range sizes {
			sum += divideUp(size, cluster) * cluster
		}
		return sum
	}
	return Estimate{Content: total(4096), Need: func(size int64) int64 {
		// The largest cluster that any sector size gives a filesystem this large.
		cluster := int64(16 << 10)
		if size >= 264*mib && size <= 8<<30 {
			cluster = 4 << 10
		} else if size > 32<<30 {
			cluster = 32 << 10
		}
		const reserved = 256 << 10
		return total(cluster) + size/60 + reserved
	}}
}
