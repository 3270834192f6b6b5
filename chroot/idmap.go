package chroot

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/moby/sys/user"

	"github.com/ingot/ingot/internal/host/place"
)

const (
	// lastID is the highest 16-bit id. No account has it, so it owns the files
	// whose true owner only the Recorder knows.
	lastID = 65535
	// highIDs is where the ids of nobody, and Debian's fixed ones, begin.
	highIDs = 60000
	// minSubordinateIDs covers those, the system accounts and the first users.
	minSubordinateIDs = 10000
)

// idRange is one line of /proc/PID/uid_map.
type idRange struct{ inside, outside, count int }

// idMap is the ids of a user namespace.
type idMap []idRange

// idKind holds the names that differ between user and group ids.
type idKind struct {
	mapFile, subordinateFile, helper, usermodFlag string
	getsubidsOptions                              []string
	own                                           func() int
}

var (
	userIDs  = idKind{"uid_map", "/etc/subuid", "newuidmap", "--add-subuids", nil, os.Geteuid}
	groupIDs = idKind{"gid_map", "/etc/subgid", "newgidmap", "--add-subgids", []string{"-g"}, os.Getegid}
	idKinds  = []idKind{userIDs, groupIDs}
)

// ownProc is where /proc describes this process.
const ownProc = "/proc/self"

// of returns the map of the namespace that a process is in.
func (k idKind) of(proc string) (ranges idMap, err error) {
	lines, err := user.ParseIDMapFile(proc + "/" + k.mapFile)
	for _, line := range lines {
		ranges = append(ranges, idRange{int(line.ID), int(line.ParentID), int(line.Count)})
	}
	return ranges, err
}

// mapsOf returns the ids that exist for a process, which may have been moved.
func mapsOf(proc string) (users, groups idMap, err error) {
	users, usersErr := userIDs.of(proc)
	groups, groupsErr := groupIDs.of(proc)
	return users, groups, cmp.Or(usersErr, groupsErr)
}

// wanted returns the sandbox's map. Root keeps the ids that it has.
func (k idKind) wanted(caller Caller) (idMap, error) {
	existing, err := k.of(ownProc)
	if err != nil {
		return nil, err
	}
	if caller.UID == 0 {
		return existing.inherited(), nil
	}
	granted, err := k.granted(caller)
	if err != nil {
		return nil, err
	}
	usable := granted.within(existing, k.own())
	if usable.size() < minSubordinateIDs {
		return nil, k.outsideNamespace(caller, usable.size(), place.Current())
	}
	return usable.layOut(k.own()), nil
}

// apply gives the process its map.
func (k idKind) apply(pid int, caller Caller) error {
	ranges, err := k.wanted(caller)
	if err != nil {
		return err
	}
	if caller.UID == 0 {
		if err := os.WriteFile(fmt.Sprintf("/proc/%d/%s", pid, k.mapFile), []byte(ranges.String()), 0); err != nil {
			return fmt.Errorf("%w: %s", err, capabilityAdvice(place.Current()))
		}
		return nil
	}
	args := append([]string{strconv.Itoa(pid)}, strings.Fields(ranges.String())...)
	if output, err := exec.Command(k.helper, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s (%w): %s", strings.TrimSpace(string(output)), err, k.helperAdvice(caller, place.Current()))
	}
	return nil
}

// String returns the map as the kernel reads it.
func (m idMap) String() (lines string) {
	for _, r := range m {
		lines += fmt.Sprintln(r.inside, r.outside, r.count)
	}
	return lines
}

// forExec returns the map as package syscall takes it.
func (m idMap) forExec() (lines []syscall.SysProcIDMap) {
	for _, r := range m {
		lines = append(lines, syscall.SysProcIDMap{ContainerID: r.inside, HostID: r.outside, Size: r.count})
	}
	return lines
}

// covers reports whether id exists in the namespace.
func (m idMap) covers(id uint32) bool {
	return slices.ContainsFunc(m, func(r idRange) bool { return int(id) >= r.inside && int(id) < r.inside+r.count })
}

// firstGap returns the lowest id that the namespace lacks.
func (m idMap) firstGap() uint32 {
	gap := 0
	for range m {
		for _, r := range m {
			if r.inside == gap {
				gap += r.count
			}
		}
	}
	return uint32(gap)
}

// inherited is the map of a nested namespace in which every id stays as it is.
func (m idMap) inherited() (nested idMap) {
	for _, r := range m {
		nested = append(nested, idRange{r.inside, r.inside, r.count})
	}
	return nested
}

// with returns the map in which inside stands for outside, and for nothing else.
func (m idMap) with(inside, outside int) (changed idMap) {
	for _, r := range m {
		for _, piece := range r.without(inside - r.inside) {
			changed = append(changed, piece.without(outside-piece.outside)...)
		}
	}
	return append(changed, idRange{inside, outside, 1})
}

// without cuts out the id at an offset, if the range has it.
func (r idRange) without(offset int) (rest idMap) {
	if offset < 0 || offset >= r.count {
		return idMap{r}
	}
	if offset > 0 {
		rest = append(rest, idRange{r.inside, r.outside, offset})
	}
	if after := offset + 1; after < r.count {
		rest = append(rest, idRange{r.inside + after, r.outside + after, r.count - after})
	}
	return rest
}
