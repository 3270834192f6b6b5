package normalise

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ingot/ingot/builder/internal/rootfs"
)

// passing are the places, besides those that this package empties, where a build
// keeps what it removes or makes anew before it ends: keys, logs, caches, and
// what it has borrowed from the host.
var passing = []string{
	"/tmp", "/run", "/dev", "/boot", "/efi", "/root/.*", "/root/*.log", "/var/log", "/var/cache", "/var/tmp", "/var/backups",
	"/var/lib/apt", "/var/lib/dpkg", "/var/lib/dnf", "/var/lib/rpm", "/usr/lib/sysimage", "/var/lib/dbus", "/var/lib/initramfs-tools",
	"/etc/apt", "/etc/dnf", "/etc/yum*", "/etc/pki", "/etc/ssl", "/etc/ssh/ssh_host_*", "/etc/iscsi",
	"/etc/machine-id", "/etc/resolv.conf*", "/etc/hosts", "/etc/hostname", "/etc/*shadow*", "/etc/dib-manifests",
}

var passingPatterns = sync.OnceValue(func() []string {
	patterns := slices.Concat(passing, identifying, leftovers, rootfs.ResolvConfCopies)
	for _, key := range packageKeys {
		patterns = append(append(patterns, key.file), key.companions...)
	}
	return patterns
})

// Lasts reports whether a file of an unfinished image can be expected to be
// the same in the finished one. Python's bytecode cannot: it holds a time.
func Lasts(name string) bool {
	if strings.HasSuffix(name, ".pyc") || strings.HasSuffix(name, ".pyo") {
		return false
	}
	return !slices.ContainsFunc(passingPatterns(), func(pattern string) bool {
		fixed, _, _ := strings.Cut(pattern, "*")
		fixed, _, _ = strings.Cut(fixed, "[")
		for at := name; strings.HasPrefix(at, fixed); at = path.Dir(at) {
			if matched, _ := path.Match(pattern, at); matched {
				return true
			}
		}
		return false
	})
}
