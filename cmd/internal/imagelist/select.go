package imagelist

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ingot/ingot/internal/text/suggest"
)

// Named returns the images with these names; with no names, all.
func Named(images []*Image, names []string) ([]*Image, error) {
	var known []string
	for _, image := range images {
		known = append(known, image.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("the files define no image %s; %s", name, suggest.Hint(name, known))
		}
	}
	return slices.DeleteFunc(slices.Clone(images), func(i *Image) bool { return len(names) > 0 && !slices.Contains(names, i.Name) }), nil
}

// Shard deals the images out to N shards in turn and returns those of shard,
// which is I/N. Shard 0 is shard N, so jobs may count from 0 or from 1.
func Shard(images []*Image, shard string) ([]*Image, error) {
	first, second, _ := strings.Cut(shard, "/")
	index, indexErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(second)
	if indexErr != nil || countErr != nil || count < 1 || index < 0 || index > count {
		return nil, fmt.Errorf("--shard is %q; give this job's number and the number of jobs, such as 2/4", shard)
	}
	var dealt []*Image
	for position, image := range images {
		if (position+1)%count == index%count {
			dealt = append(dealt, image)
		}
	}
	return dealt, nil
}
