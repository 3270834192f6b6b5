package normalise

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/ingot/ingot/builder/internal/rootfs"
)

// leftovers are backups, and caches that their programs make again. They hold
// times, inode numbers, random ids or the state of a mirror.
var leftovers = []string{
	"/var/cache/debconf/*-old", "/var/lib/dpkg/*-old",
	"/var/cache/apt/*.bin", "/var/lib/apt/lists/*",
	"/var/cache/dnf/*", "/var/cache/libdnf5/*", "/var/lib/dnf/history.*", "/var/lib/rpm/__db.*",
	"/usr/lib/sysimage/libdnf5/transaction_history.sqlite*",
	"/var/cache/man/index.db", "/var/cache/man/*/index.db",
	"/var/cache/fontconfig/*.cache-*", "/usr/lib/fontconfig/cache/*.cache-*",
	"/usr/share/fonts/.uuid", "/usr/share/fonts/*/.uuid", "/usr/share/fonts/*/*/.uuid", "/usr/local/share/fonts/.uuid",
	"/var/cache/swcatalog/cache/*", "/var/cache/app-info/cache/*",
	"/run/blkid", "/run/mount/utab", "/var/tmp/mkinitramfs*",
	"/root/.cache/pip", "/root/.wget-hsts",
}

// Leftovers removes or dates back the files in which packages keep the time.
func Leftovers(root rootfs.Root, epoch time.Time) error {
	dateBack := func(shadow string) string { return clampPasswordDates(shadow, epoch) }
	// SQLite fills this index again, but only root can read rpm's database if the file is missing.
	empty := func(string) string { return "" }
	return errors.Join(
		removeAll(root, leftovers...), rewrite(root, "/etc/shadow", dateBack), rewrite(root, "/etc/shadow-", dateBack),
		rewrite(root, "/usr/lib/sysimage/rpm/rpmdb.sqlite-shm", empty), rewrite(root, "/var/lib/rpm/rpmdb.sqlite-shm", empty),
	)
}

// clampPasswordDates does what only newer releases of shadow do themselves.
func clampPasswordDates(shadow string, epoch time.Time) string {
	const lastChange, secondsInDay = 2, 24 * 60 * 60
	// Day 0 would force a new password at the first login.
	latest := max(epoch.Unix()/secondsInDay, 1)
	lines := strings.Split(shadow, "\n")
	for i, line := range lines {
		fields := strings.Split(line, ":")
		if len(fields) <= lastChange {
			continue
		}
		if day, err := strconv.ParseInt(fields[lastChange], 10, 64); err == nil && day > latest {
			fields[lastChange] = strconv.FormatInt(latest, 10)
			lines[i] = strings.Join(fields, ":")
		}
	}
	return strings.Join(lines, "\n")
}
