package normalise

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/rootfs"
)

// packageKeysNote is where the element dpkg lists the keys that packages'
// scripts have made, as sha256sum prints them.
const packageKeysNote = "/var/lib/dpkg/ingot-package-keys"

// packageKey is a private key that a package makes when it is installed.
type packageKey struct {
	name, file string
	// certificate, if set, tells by its subject whether the key was made in a build.
	certificate string
	// companions go with the key.
	companions []string
	// commands make the key again, before the services that read it.
	commands []string
	before   string
}

func dropbearKey(kind string) packageKey {
	file := "/etc/dropbear/dropbear_" + kind + "_host_key"
	return packageKey{
		name: "dropbear-" + kind, file: file, companions: []string{file + ".pub"},
		commands: []string{"/usr/bin/dropbearkey -t " + kind + " -f " + file}, before: "dropbear.service",
	}
}

// selfSignedKey is the kind that the mail servers of Red Hat's family make.
func selfSignedKey(service, file, certificate string) packageKey {
	return packageKey{
		name: service, file: file, certificate: certificate, before: service + ".service",
		commands: []string{"/usr/bin/openssl req -x509 -newkey rsa:3072 -nodes -days 3650 -subj /CN=%H -keyout " + file + " -out " + certificate},
	}
}

var packageKeys = []packageKey{
	{
		name: "snakeoil", file: "/etc/ssl/private/ssl-cert-snakeoil.key", certificate: "/etc/ssl/certs/ssl-cert-snakeoil.pem",
		commands: []string{"/usr/sbin/make-ssl-cert generate-default-snakeoil --force-overwrite"},
		before:   "apache2.service dovecot.service nginx.service postfix.service postfix@-.service postgresql.service",
	},
	dropbearKey("rsa"), dropbearKey("ecdsa"), dropbearKey("ed25519"),
	{
		name: "rndc", file: "/etc/bind/rndc.key", before: "named.service",
		commands: []string{"/usr/sbin/rndc-confgen -a", "/bin/chown bind:bind /etc/bind/rndc.key", "/bin/chmod 640 /etc/bind/rndc.key"},
	},
	{
		name: "xrdp", file: "/etc/xrdp/rsakeys.ini", before: "xrdp.service",
		commands: []string{"/usr/bin/xrdp-keygen xrdp auto", "/bin/chown xrdp /etc/xrdp/rsakeys.ini", "/bin/chmod 600 /etc/xrdp/rsakeys.ini"},
	},
	selfSignedKey("postfix", "/etc/pki/tls/private/postfix.key", "/etc/pki/tls/certs/postfix.pem"),
	selfSignedKey("sendmail", "/etc/pki/tls/private/sendmail.key", "/etc/pki/tls/certs/sendmail.pem"),
}

// deferPackageKeys leaves each node to make the keys that packages made during
// the build. Keys that an element brought along stay.
func deferPackageKeys(root rootfs.Root, warn func(string)) error {
	noted := unchangedNotedKeys(root)
	err := removeAll(root, packageKeysNote)
	for _, key := range packageKeys {
		if slices.Contains(noted, key.file) || root.Has(key.file) && isSandboxCertificate(root, key.certificate) {
			err = errors.Join(err, key.deferToNode(root, warn))
		}
	}
	for _, file := range noted {
		if root.Has(file) && !strings.HasPrefix(file, "/etc/ssh/") {
			warn("a package made " + file + " during the build, so every node will share it; if they should not, remove it in a hook and make it at first boot")
		}
	}
	return err
}

func (k packageKey) deferToNode(root rootfs.Root, warn func(string)) error {
	files := append([]string{k.file}, k.companions...)
	if k.certificate != "" {
		files = append(files, k.certificate)
		// OpenSSL finds a certificate by a link that is named after its subject.
		for _, link := range glob(root, "/etc/ssl/certs/*.[0-9]") {
			if target, _ := root.Follow(link); strings.HasSuffix(target, k.certificate) {
				files = append(files, link)
			}
		}
	}
	if err := removeAll(root, files...); err != nil {
		return err
	}
	if !hasSystemd(root) {
		warn(fmt.Sprintf("%s is removed, since every node would share it; run %s at first boot", k.file, k.commands[0]))
		return nil
	}
	// Before basic.target, so that it precedes services that are not named here too.
	return runAtBoot(root, "ingot-"+k.name+"-key", k.commands, "Description=Make "+k.file, "ConditionPathExists=!"+k.file,
		"DefaultDependencies=no", "After=local-fs.target systemd-random-seed.service systemd-tmpfiles-setup.service cloud-init-local.service",
		"Before=basic.target "+k.before)
}

// unchangedNotedKeys leaves out the keys that a hook has replaced since.
func unchangedNotedKeys(root rootfs.Root) (files []string) {
	note, _ := root.ReadFile(packageKeysNote)
	for line := range strings.Lines(string(note)) {
		sum, file, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "  ")
		if content, err := root.ReadFile(file); err == nil && fmt.Sprintf("%x", sha256.Sum256(content)) == sum {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// isSandboxCertificate reports whether a certificate is self-signed for the name
// that the host has during a build.
func isSandboxCertificate(root rootfs.Root, file string) bool {
	content, _ := root.ReadFile(file)
	block, _ := pem.Decode(content)
	if block == nil {
		return false
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	return err == nil && bytes.Equal(certificate.RawIssuer, certificate.RawSubject) &&
		slices.Contains([]string{"localhost", "localhost.localdomain"}, certificate.Subject.CommonName)
}
