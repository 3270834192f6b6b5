package chroot

import (
	"math"
	"slices"
	"testing"
)

var (
	alice    = Caller{Name: "alice", UID: 1000}
	everyID  = idMap{{0, 0, math.MaxUint32}}
	rootless = idMap{{0, 1000, 1}, {1, 100000, 65536}}
	keepID   = idMap{{0, 1, 500}, {500, 0, 1}, {501, 501, 65036}}
)

func TestSubordinateIDsAreLaidOut(t *testing.T) {
	for name, c := range map[string]struct {
		table          string
		existing, want idMap
	}{
		"usual":             {"bob:100000:65536\nalice:165536:65536\n", everyID, idMap{{1, 165536, 65536}}},
		"by number, CRLF":   {"1000:100000:65535\r\n", everyID, idMap{{1, 100000, 65535}}},
		"one short":         {"alice:100000:65534", everyID, idMap{{1, 100000, 59998}, {60000, 159998, 5536}}},
		"above the account": {"alice:1001:64535", rootless, idMap{{1, 1001, 58999}, {60000, 60000, 5536}}},
		"overlapping":       {"alice:100000:40000\nalice:120000:45536", everyID, idMap{{1, 100000, 40000}, {40001, 140000, 25536}}},
		"past the container's, and around the account": {"alice:1:99999", keepID,
			idMap{{1, 1, 499}, {500, 500, 1}, {501, 501, 499}, {1000, 1001, 64536}}},
	} {
		granted, _ := parseSubordinateFile(c.table, alice)
		if got := granted.within(c.existing, alice.UID).layOut(alice.UID); !slices.Equal(got[1:], c.want) {
			t.Errorf("%s: got %v, want root and %v", name, got, c.want)
		}
	}
}

func TestGetsubidsListing(t *testing.T) {
	got := parseGetsubids("0: Alice Smith 2147483648 65536\n1: Alice Smith 5 2\nError fetching ranges\n")
	if want := (spans{{2147483648, 2147549184}, {5, 7}}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOneIDOfAMapIsReplaced(t *testing.T) {
	got := idMap{{0, 0, 65537}}.with(0, nobody).with(nobody, 0)
	if want := (idMap{{1, 1, 65533}, {65535, 65535, 2}, {0, nobody, 1}, {nobody, 0, 1}}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzSubordinateIDs(f *testing.F) {
	f.Add("# a note\r\nbob:100000:65536\r\nalice:165536:65536\n1000:165536:65536")
	f.Add("alice:5:-3\nalice:100000:0\nalice:100000:70000\nalice:4294967295:2\n")
	f.Add("alice:1:999\nalice:900:10000\n")
	f.Fuzz(func(t *testing.T, table string) {
		granted, _ := parseSubordinateFile(table, alice)
		usable := granted.within(everyID, alice.UID)
		if usable.size() < minSubordinateIDs {
			return
		}
		ranges := usable.layOut(alice.UID)
		// These are the kernel's conditions for a map.
		var inside, outside spans
		total := 0
		for _, r := range ranges {
			inside, outside = inside.add(span{r.inside, r.inside + r.count}), outside.add(span{r.outside, r.outside + r.count})
			total += r.count
			if !isSpan(r.inside, r.count) || !isSpan(r.outside, r.count) || inside.size() != total || outside.size() != total {
				t.Fatalf("the kernel would refuse %v", ranges)
			}
		}
		if ranges.firstGap() < 2000 || !ranges.covers(highIDs) || !ranges.covers(nobody) || !ranges.covers(lastID) {
			t.Fatalf("%v lacks ids that every image has", ranges)
		}
	})
}
