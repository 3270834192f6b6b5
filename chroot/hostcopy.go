package chroot

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// nobody is how the owner of a file appears when it has no id in the
// namespace, as the host's root has none.
const nobody = 65534

// copyWithHostOwners runs cp or mv so that a file of the host's root lands as
// the image's root's, not as nobody's. In a nested namespace with root and
// nobody swapped, the "nobody" that cp reads from such a file and writes back
// means root, while every file of the image makes the round trip unchanged.
func copyWithHostOwners(args []string) (int, error) {
	users, groups, err := mapsOf(ownProc)
	if err != nil {
		return 0, err
	}
	swap := func(ids idMap) idMap { return ids.inherited().with(0, nobody).with(nobody, 0) }
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: swap(users).forExec(),
		GidMappings: swap(groups).forExec(),
		AmbientCaps: []uintptr{
			unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_SETFCAP,
		},
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return wait(cmd)
}
