package workdir

import (
	"errors"
	"fmt"
	"os"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// holdsOwners fails on NFS, whose server knows nothing of the sandbox's root,
// and on shared folders that accept a new owner and keep the old one.
func holdsOwners(dir string) error {
	file, err := os.CreateTemp(dir, "probe")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	var st unix.Stat_t
	err = errors.Join(unix.Fchown(int(file.Fd()), 1, 1), unix.Fstat(int(file.Fd()), &st))
	if err == nil && (st.Uid != 1 || st.Gid != 1) {
		return errors.New("chown has no effect")
	}
	return err
}

// holdsAttributes reports whether the metadata record can be kept in dir.
func holdsAttributes(dir string) bool {
	const probe = "user.probe"
	return unix.Setxattr(dir, probe, nil, 0) == nil && unix.Removexattr(dir, probe) == nil
}

// unfit says that a work area's filesystem cannot do something.
func unfit(dir, shownAs, lack string) string {
	kind := "a filesystem"
	var st unix.Stat_t
	if unix.Stat(dir, &st) == nil {
		mounts, _ := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) {
			return unix.Mkdev(uint32(m.Major), uint32(m.Minor)) != st.Dev, false
		})
		if len(mounts) > 0 {
			kind += " (" + mounts[0].FSType + ")"
		}
	}
	return fmt.Sprintf("the work area %s is on %s that cannot %s; set TMP_DIR (TMPDIR wins over it) to a folder on a local disk", shownAs, kind, lack)
}
