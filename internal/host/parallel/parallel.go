// Package parallel spreads work on many files over all cores.
package parallel

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls work for 0 to n-1, until one call fails.
func Each(n int, work func(i int) error) error {
	// Files that are not in memory leave a core idle while they are read.
	const perCore, most = 4, 64
	var group errgroup.Group
	var next atomic.Int64
	for range min(n, perCore*runtime.GOMAXPROCS(0), most) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := work(i); err != nil {
					next.Store(int64(n))
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
