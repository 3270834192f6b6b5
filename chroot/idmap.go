package chroot

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// minSubordinateIDs covers every 16-bit id besides root, which is the caller.
const minSubordinateIDs = 65535

// idRange is one line of /proc/PID/uid_map.
type idRange struct{ inside, outside, count int }

// idKind holds the names that differ between user and group ids.
type idKind struct {
	mapFile, subordinateFile, helper, usermodFlag string
	own                                           func() int
}

var (
	userIDs  = idKind{"uid_map", "/etc/subuid", "newuidmap", "--add-subuids", os.Geteuid}
	groupIDs = idKind{"gid_map", "/etc/subgid", "newgidmap", "--add-subgids", os.Getegid}
	idKinds  = []idKind{userIDs, groupIDs}
)

// current returns the ranges of the namespace that this process is in.
func (k idKind) current() ([]idRange, error) {
	data, err := os.ReadFile("/proc/self/" + k.mapFile)
	if err != nil {
		return nil, err
	}
	var ranges []idRange
	for line := range strings.Lines(string(data)) {
		var r idRange
		if _, err := fmt.Sscan(line, &r.inside, &r.outside, &r.count); err != nil {
			return nil, fmt.Errorf("read %s: %w", k.mapFile, err)
		}
		ranges = append(ranges, r)
	}
	return ranges, nil
}

// wanted returns the sandbox's map. Root keeps the ids that it has.
func (k idKind) wanted(caller Caller) ([]idRange, error) {
	if caller.UID == 0 {
		ranges, err := k.current()
		for i := range ranges {
			ranges[i].outside = ranges[i].inside
		}
		return ranges, err
	}
	data, err := os.ReadFile(k.subordinateFile)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return k.subordinate(string(data), caller)
}

func (k idKind) subordinate(table string, caller Caller) ([]idRange, error) {
	ranges := []idRange{{0, k.own(), 1}}
	next, firstFree := 1, 100000
	for line := range strings.Lines(table) {
		var start, count int
		owner, span, _ := strings.Cut(strings.TrimSpace(line), ":")
		if _, err := fmt.Sscanf(span, "%d:%d", &start, &count); err != nil || start < 0 || count < 1 || count > math.MaxUint32-start {
			continue
		}
		firstFree = max(firstFree, start+count)
		if (owner == caller.Name || owner == strconv.Itoa(caller.UID)) && !overlaps(ranges, start, count) {
			ranges = append(ranges, idRange{next, start, count})
			next += count
		}
	}
	if next-1 < minSubordinateIDs {
		return nil, fmt.Errorf("%s gives %s %d subordinate ids, and an image's accounts need %d; fix: sudo usermod %s %d-%d %s",
			k.subordinateFile, caller.Name, next-1, minSubordinateIDs,
			k.usermodFlag, firstFree, firstFree+minSubordinateIDs, caller.Name)
	}
	return ranges, nil
}

// overlaps finds repeated grants, for which the kernel would refuse the map.
func overlaps(ranges []idRange, start, count int) bool {
	for _, r := range ranges {
		if start < r.outside+r.count && r.outside < start+count {
			return true
		}
	}
	return false
}

// apply gives the process its map.
func (k idKind) apply(pid int, caller Caller) error {
	ranges, err := k.wanted(caller)
	if err != nil {
		return err
	}
	var lines string
	for _, r := range ranges {
		lines += fmt.Sprintln(r.inside, r.outside, r.count)
	}
	if caller.UID == 0 {
		return os.WriteFile(fmt.Sprintf("/proc/%d/%s", pid, k.mapFile), []byte(lines), 0)
	}
	args := append([]string{strconv.Itoa(pid)}, strings.Fields(lines)...)
	if output, err := exec.Command(k.helper, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %s (%w); it must be setuid root, so this process must be allowed to gain privileges (no no-new-privileges option)",
			k.helper, strings.TrimSpace(string(output)), err)
	}
	return nil
}

// covers reports whether id exists in a namespace with these ranges.
func covers(ranges []idRange, id uint32) bool {
	for _, r := range ranges {
		if int(id) >= r.inside && int(id) < r.inside+r.count {
			return true
		}
	}
	return false
}
