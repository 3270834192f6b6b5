package chroot

import (
	"encoding/binary"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// The names that commands see, so that the host's stay out of the image.
const (
	hostName   = "localhost"
	domainName = "(none)"
)

// setHostName reports whether it could. Podman's default seccomp profile refuses.
func setHostName() bool {
	return errors.Join(unix.Sethostname([]byte(hostName)), unix.Setdomainname([]byte(domainName))) == nil
}

// coverHostName does for /proc what showHostName does for uname.
func coverHostName() error {
	for file, name := range map[string]string{"hostname": hostName, "domainname": domainName} {
		if err := coverFile("/proc/sys/kernel/"+file, []byte(name+"\n")); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

// showHostName is uname, where the sandbox still has the host's name.
type showHostName struct{}

func (showHostName) condition(_ call, s *supervisor) program {
	if s.hasOwnName {
		return nil
	}
	return program{verdict(notify)}
}

func (showHostName) perform(r *request) error {
	var names unix.Utsname
	if unix.Uname(&names) != nil {
		return errPassOn
	}
	clear(names.Nodename[:])
	clear(names.Domainname[:])
	copy(names.Nodename[:], hostName)
	copy(names.Domainname[:], domainName)
	data, err := binary.Append(nil, binary.NativeEndian, names)
	if err != nil || r.write(r.arg(0), data) != nil {
		return errPassOn
	}
	return nil
}
