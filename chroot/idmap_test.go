package chroot

import (
	"math"
	"testing"
)

func FuzzSubordinateIDs(f *testing.F) {
	f.Add("# a note\r\nbob:100000:65536\r\nalice:165536:65536\n1000:165536:65536")
	f.Add("alice:5:-3\nalice:100000:0\nalice:100000:70000\nalice:4294967295:2\n")
	f.Fuzz(func(t *testing.T, table string) {
		ranges, _ := userIDs.subordinate(table, Caller{Name: "alice", UID: 1000})
		// These are the kernel's conditions for a map.
		next := 0
		for i, r := range ranges {
			if r.inside != next || r.outside < 0 || r.count < 1 || r.outside+r.count > math.MaxUint32 || overlaps(ranges[:i], r.outside, r.count) {
				t.Fatalf("the kernel would refuse %v", ranges)
			}
			next += r.count
		}
	})
}
