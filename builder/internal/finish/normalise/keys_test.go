package normalise

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"

	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

func selfSigned(t *testing.T, host string) string {
	public, private, err := ed25519.GenerateKey(nil)
	fixture.Check(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: host}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	fixture.Check(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func TestOnlyKeysThatPackagesMadeAreLeftToTheNode(t *testing.T) {
	var note string
	for _, file := range []string{"bind/rndc.key", "dropbear/dropbear_rsa_host_key", "munge/munge.key"} {
		note += fmt.Sprintf("%x  /etc/%s\n", sha256.Sum256([]byte("made")), file)
	}
	sitesCertificate := selfSigned(t, "mail.example.org")
	dir := fixture.Files{
		"usr/lib/systemd/systemd": "", packageKeysNote: note,
		"etc/bind/rndc.key": "the site's", "etc/dropbear/dropbear_rsa_host_key": "made", "etc/munge/munge.key": "made",
		"etc/ssl/private/ssl-cert-snakeoil.key": "key", "etc/ssl/certs/ssl-cert-snakeoil.pem": selfSigned(t, "localhost"),
		"etc/ssl/certs/ce275665.0": "-> ssl-cert-snakeoil.pem", "etc/ssl/certs/12345678.0": "-> other.pem",
		"etc/pki/tls/private/postfix.key": "the site's", "etc/pki/tls/certs/postfix.pem": sitesCertificate,
	}.Dir(t)

	var warnings []string
	fixture.Check(t, Identity(rootfs.Root(dir), func(text string) { warnings = append(warnings, text) }))

	const wanted, units = "etc/systemd/system/multi-user.target.wants/", "-> /etc/systemd/system/"
	fixture.Files{
		packageKeysNote: fixture.Absent, "etc/dropbear/dropbear_rsa_host_key": fixture.Absent, "etc/ssl/certs/ce275665.0": fixture.Absent,
		"etc/ssl/private/ssl-cert-snakeoil.key": fixture.Absent, "etc/ssl/certs/ssl-cert-snakeoil.pem": fixture.Absent,
		"etc/bind/rndc.key": "the site's", "etc/pki/tls/private/postfix.key": "the site's", "etc/munge/munge.key": "made",
		"etc/ssl/certs/12345678.0": "-> other.pem", wanted + "ingot-rndc-key.service": fixture.Absent,
		wanted + "ingot-snakeoil-key.service":     units + "ingot-snakeoil-key.service",
		wanted + "ingot-dropbear-rsa-key.service": units + "ingot-dropbear-rsa-key.service",
	}.Expect(t, dir)
	if len(warnings) != 1 || !strings.Contains(warnings[0], "/etc/munge/munge.key") {
		t.Errorf("got the warnings %q", warnings)
	}
}
