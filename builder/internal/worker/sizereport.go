package worker

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/ingot/ingot/builder/internal/plan"
	"github.com/ingot/ingot/formats/tree"
)

const mebibyte = 1 << 20

// reportSizes lists what takes the space, if DIB_SHOW_IMAGE_USAGE asks for it.
func (b *build) reportSizes(t *tree.Tree) {
	if b.plan.SizeReport == plan.NoSizes {
		return
	}
	title, smallest := "Image size report (files > 10MiB)", int64(10*mebibyte)
	if b.plan.SizeReport == plan.AllSizes {
		title, smallest = "Image size report", 0
	}
	sizes := map[string]int64{}
	for _, entry := range t.Entries {
		for name := entry.Path; entry.HardLink == ""; name = path.Dir(name) {
			if sizes[name] += entry.Size; name == "/" {
				break
			}
		}
	}
	largestFirst := func(x, y string) int { return cmp.Or(cmp.Compare(sizes[y], sizes[x]), cmp.Compare(x, y)) }
	b.report.Notice(title)
	for _, name := range slices.SortedFunc(maps.Keys(sizes), largestFirst) {
		if sizes[name] >= smallest {
			b.report.Notice(fmt.Sprintf("%9.1f MiB  %s", float64(sizes[name])/mebibyte, name))
		}
	}
}
