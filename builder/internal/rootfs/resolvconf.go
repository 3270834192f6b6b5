package rootfs

import (
	"bytes"
	"errors"
	"os"

	"github.com/ingot/ingot/formats/tree"
)

const (
	resolvConf = "/etc/resolv.conf"
	// savedResolvConf is what elements edit to choose the final file.
	savedResolvConf = resolvConf + ".ORIG"
)

// LendResolvConf gives the image the host's name servers for the build.
func (r Root) LendResolvConf() error {
	if err := r.Move(resolvConf, savedResolvConf); err != nil {
		return err
	}
	// A host without the file resolves by other means, or not at all.
	host, _ := os.ReadFile(resolvConf)
	return r.WriteFile(resolvConf, host, 0o644)
}

// ResolvConfCopies are where systemd-resolved, resolvconf, NetworkManager and
// Postfix copy the file when they are installed.
var ResolvConfCopies = []string{
	"/etc/.resolv.conf.systemd-resolved.bak", "/run/systemd/resolve/resolv.conf", "/run/systemd/resolve/stub-resolv.conf",
	"/etc/resolvconf/resolv.conf.d/original", "/etc/resolvconf/resolv.conf.d/tail", "/run/resolvconf/resolv.conf",
	"/run/resolvconf/interface/original.resolvconf", "/run/NetworkManager/resolv.conf", "/var/spool/postfix/etc/resolv.conf",
}

// emptyCopies keeps the files, since links may lead to them.
func (r Root) emptyCopies() error {
	host, _ := os.ReadFile(resolvConf)
	for _, name := range ResolvConfCopies {
		if content, _ := r.ReadFile(name); len(host) > 0 && bytes.Contains(content, host) {
			if err := r.WriteFile(name, bytes.ReplaceAll(content, host, nil), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// RestoreResolvConf undoes LendResolvConf, unless an element has claimed the
// file by making it a link or immutable.
func (r Root) RestoreResolvConf() error {
	return errors.Join(r.restoreOriginal(), r.emptyCopies())
}

func (r Root) restoreOriginal() error {
	path, err := r.Path(resolvConf)
	if err != nil {
		return err
	}
	if _, err := os.Readlink(path); err == nil || (tree.Record{}).HasFlag(path, tree.Immutable) {
		return r.Remove(savedResolvConf)
	}
	if err := r.Remove(resolvConf); err != nil {
		return err
	}
	return r.Move(savedResolvConf, resolvConf)
}
