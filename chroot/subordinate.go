package chroot

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/ingot/ingot/internal/host/place"
)

// span is a run of the host's ids, without its end.
type span struct{ start, end int }

// spans do not overlap, since the kernel would refuse such a map.
type spans []span

// granted returns the caller's subordinate ids, if they are enough.
func (k idKind) granted(caller Caller) (spans, error) {
	// Only getsubids sees a directory such as FreeIPA. Older hosts lack it.
	listing, _ := exec.Command("getsubids", append(k.getsubidsOptions, caller.Name)...).Output()
	listed := parseGetsubids(string(listing))
	if listed.size() >= minSubordinateIDs {
		return listed, nil
	}
	table, err := os.ReadFile(k.subordinateFile)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	own, firstFree := parseSubordinateFile(string(table), caller)
	if own.size() < minSubordinateIDs {
		return nil, k.tooFew(caller, max(own.size(), listed.size()), firstFree, place.Current())
	}
	return own, nil
}

// parseGetsubids reads lines such as "0: alice 100000 65536".
func parseGetsubids(listing string) (granted spans) {
	for line := range strings.Lines(listing) {
		var start, count int
		// A directory's names may hold spaces.
		if fields := strings.Fields(line); len(fields) >= 4 {
			if _, err := fmt.Sscan(strings.Join(fields[len(fields)-2:], " "), &start, &count); err == nil && isSpan(start, count) {
				granted = granted.add(span{start, start + count})
			}
		}
	}
	return granted
}

// parseSubordinateFile also returns where a further range could start.
func parseSubordinateFile(table string, caller Caller) (granted spans, firstFree int) {
	firstFree = 100000
	for line := range strings.Lines(table) {
		var start, count int
		owner, numbers, _ := strings.Cut(strings.TrimSpace(line), ":")
		if _, err := fmt.Sscanf(numbers, "%d:%d", &start, &count); err != nil || !isSpan(start, count) {
			continue
		}
		firstFree = max(firstFree, start+count)
		if owner == caller.Name || owner == strconv.Itoa(caller.UID) {
			granted = granted.add(span{start, start + count})
		}
	}
	return granted, firstFree
}

func isSpan(start, count int) bool { return start >= 0 && count > 0 && count <= math.MaxUint32-start }

// add appends the ids of more that s lacks.
func (s spans) add(more span) spans {
	fresh := spans{more}
	for _, have := range s {
		fresh = fresh.without(have)
	}
	return append(s, fresh...)
}

func (s spans) without(cut span) (rest spans) {
	for _, whole := range s {
		rest = rest.appendIfAny(whole.start, min(whole.end, cut.start)).appendIfAny(max(whole.start, cut.end), whole.end)
	}
	return rest
}

func (s spans) appendIfAny(start, end int) spans {
	if start >= end {
		return s
	}
	return append(s, span{start, end})
}

func (s spans) size() (count int) {
	for _, one := range s {
		count += one.end - one.start
	}
	return count
}

// within keeps the ids that exist in a container's namespace, less the caller's
// own. The kernel wants each line of a map to lie in one line of the parent's.
func (s spans) within(existing idMap, own int) (usable spans) {
	for _, one := range s.without(span{own, own + 1}) {
		for _, r := range existing {
			usable = usable.appendIfAny(max(one.start, r.inside), min(one.end, r.inside+r.count))
		}
	}
	return usable
}

// layOut makes own root, and the spans the ids from 1 up. If they are too few
// for every 16-bit id, the gap is left just below highIDs, where accounts are rarest.
func (s spans) layOut(own int) idMap {
	gap := max(0, lastID-s.size())
	ranges, next := idMap{{0, own, 1}}, 1
	for _, one := range s {
		for one.start < one.end {
			if next == highIDs-gap {
				next = highIDs
			}
			count := one.end - one.start
			if gap > 0 && next < highIDs {
				count = min(count, highIDs-gap-next)
			}
			ranges = append(ranges, idRange{next, one.start, count})
			next, one.start = next+count, one.start+count
		}
	}
	return ranges
}
