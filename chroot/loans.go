package chroot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	securejoin "github.com/cyphar/filepath-securejoin"
	"github.com/moby/sys/user"
	"golang.org/x/sys/unix"
)

// firstSpareID tops the range that systemd keeps for accounts which own no
// lasting files. Spare ids are taken from there down.
const firstSpareID = 65519

// loans are the spare ids that stand for larger ones while a command runs. For
// that time they also own those accounts' files, in place of the record.
type loans struct {
	recorder OwnerRecorder

	mutex sync.Mutex
	// spare has the stand-in of each id, as a user's and as a group's; lentTo is its inverse.
	spare, lentTo map[uint32]uint32
	roots         []string
}

func newLoans(recorder OwnerRecorder) *loans {
	return &loans{recorder: recorder, spare: map[uint32]uint32{}, lentTo: map[uint32]uint32{}}
}

// lend returns the maps of a namespace, nested in one with users and groups,
// that also has ids and the accounts of the image at root.
func (l *loans) lend(root string, ids []uint32, users, groups idMap) (nestedUsers, nestedGroups idMap, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	ids = append(ids, accountIDs(root)...)
	next := uint32(firstSpareID)
	for _, id := range ids {
		if l.spare[id] != 0 || users.covers(id) && groups.covers(id) {
			continue
		}
		for l.lentTo[next] != 0 || slices.Contains(ids, next) {
			next--
		}
		l.spare[id], l.lentTo[next] = next, id
	}
	nestedUsers, nestedGroups = users.inherited(), groups.inherited()
	for id, spare := range l.spare {
		nestedUsers, nestedGroups = nestedUsers.with(int(id), int(spare)), nestedGroups.with(int(id), int(spare))
	}
	if !slices.Contains(l.roots, root) {
		l.roots = append(l.roots, root)
	}
	return nestedUsers, nestedGroups, eachFile(root, func(path string, st *syscall.Stat_t) error {
		uid, gid := st.Uid, st.Gid
		if uid == lastID || gid == lastID {
			uid, gid = l.recorder.OwnerOf(path, uid, gid)
		}
		return changeOwner(path, st, lookUpID(l.spare, uid), lookUpID(l.spare, gid), func(path string, uid, gid uint32) error {
			return unix.Lchown(path, int(uid), int(gid))
		})
	})
}

// settle records the true owners of the files that spare ids own. While a
// process still runs it may make more, so the loans then stay open.
func (l *loans) settle(running func() bool) (err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.roots) == 0 {
		return nil
	}
	roots := l.roots
	if !running() {
		l.roots = nil
	}
	for _, root := range roots {
		err = errors.Join(err, eachFile(root, func(path string, st *syscall.Stat_t) error {
			return changeOwner(path, st, lookUpID(l.lentTo, st.Uid), lookUpID(l.lentTo, st.Gid), l.recorder.Lchown)
		}))
	}
	return err
}

func lookUpID(table map[uint32]uint32, id uint32) uint32 {
	if other, found := table[id]; found {
		return other
	}
	return unchangedID
}

// accountIDs returns the ids of an image's users and groups.
func accountIDs(root string) (ids []uint32) {
	passwd, _ := securejoin.SecureJoin(root, "etc/passwd")
	accounts, _ := user.ParsePasswdFile(passwd)
	for _, account := range accounts {
		ids = append(ids, uint32(account.Uid), uint32(account.Gid))
	}
	group, _ := securejoin.SecureJoin(root, "etc/group")
	groups, _ := user.ParseGroupFile(group)
	for _, one := range groups {
		ids = append(ids, uint32(one.Gid))
	}
	return slices.DeleteFunc(ids, func(id uint32) bool { return id == unchangedID })
}

// eachFile visits an image's own files, but nothing that is mounted in it.
func eachFile(root string, visit func(path string, st *syscall.Stat_t) error) error {
	mounts, err := MountPoints(root)
	if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != root && slices.Contains(mounts, path) {
			if entry.IsDir() {
				return filepath.SkipDir
			}
			return nil
		}
		var st syscall.Stat_t
		if err == nil {
			err = syscall.Lstat(path, &st)
		}
		if err == nil {
			err = visit(path, &st)
		}
		// Other processes go on working meanwhile.
		if errors.Is(err, os.ErrNotExist) {
			return nil
		}
		return err
	})
}

// changeOwner keeps the set-id bits and the capabilities that chown clears.
func changeOwner(path string, st *syscall.Stat_t, uid, gid uint32, chown func(path string, uid, gid uint32) error) error {
	if uid == unchangedID && gid == unchangedID {
		return nil
	}
	const capabilityAttr = "security.capability"
	capability := make([]byte, 64)
	size, lacksCapability := unix.Lgetxattr(path, capabilityAttr, capability)
	err := chown(path, uid, gid)
	if err == nil && st.Mode&(unix.S_ISUID|unix.S_ISGID) != 0 {
		err = unix.Chmod(path, st.Mode&0o7777)
	}
	if err == nil && lacksCapability == nil {
		err = unix.Lsetxattr(path, capabilityAttr, capability[:size], 0)
	}
	return err
}
