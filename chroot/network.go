package chroot

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Connection is a process that is about to reach an Internet address.
type Connection struct {
	// These are the command lines of the process, its parent and that one's parent.
	Command, Parent, Grandparent []string
	// Port is 0 if the address cannot be read.
	Port uint16
}

// WatchNetwork has observe called for each connection that a command makes,
// before it is made; nil ends that. It reports whether this host allows it.
func (s *Sandbox) WatchNetwork(observe func(Connection)) bool {
	s.watcher.Store(&observe)
	return s.Unrecorded == nil
}

// reachNetwork is connect, or sendto with an address.
type reachNetwork struct{}

func (reachNetwork) condition(c call, _ *supervisor) program {
	// The address's length, which is zero for a sendto that has none.
	return append(program{loadArg(c.first + 1)}, when(unix.BPF_JGT, 0, verdict(notify))...)
}

func (reachNetwork) perform(r *request) error {
	observe := r.watcher.Load()
	if observe == nil || *observe == nil {
		return errPassOn
	}
	// An address that cannot be read counts as a connection.
	var port uint16
	if address, err := r.read(r.arg(0), 4); err == nil {
		family := binary.NativeEndian.Uint16(address)
		port = binary.BigEndian.Uint16(address[2:])
		if family != unix.AF_INET && family != unix.AF_INET6 || r.onlySortsAddresses(family, port) {
			return errPassOn
		}
	}
	parent := strconv.Itoa(r.status.parent)
	status, _ := readStatus(parent) // One that has gone has an empty command line.
	(*observe)(Connection{commandLine(r.proc), commandLine("/proc/" + parent), commandLine("/proc/" + strconv.Itoa(status.parent)), port})
	return errPassOn
}

// onlySortsAddresses recognises getaddrinfo, which connects a datagram socket to
// each of its results and sends nothing. That is certain for a result that has no
// port, or that is a daemon's "any address", as when sshd checks its settings.
func (r *request) onlySortsAddresses(family, port uint16) bool {
	if port == 0 {
		return true
	}
	offset, size := uint64(4), net.IPv4len
	if family == unix.AF_INET6 {
		offset, size = 8, net.IPv6len
	}
	host, err := r.read(r.arg(0)+offset, size)
	if err != nil || !net.IP(host).IsUnspecified() || r.call.number != unix.SYS_CONNECT {
		return false
	}
	protocol := make([]byte, 32)
	_, err = unix.Getxattr(fmt.Sprintf("%s/fd/%d", r.proc, int32(r.args[0])), "system.sockprotoname", protocol)
	return err == nil && bytes.HasPrefix(protocol, []byte("UDP"))
}

func commandLine(proc string) []string {
	data, _ := os.ReadFile(proc + "/cmdline")
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}
