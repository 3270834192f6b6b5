// Package company_test builds as on a company's network: with a CA that only
// the host trusts, names that only its /etc/hosts knows, and passwords.
package company_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestMain(m *testing.M) { site.Main(m) }

// intranet is a name that no name server knows.
const intranet = "repo.example.test"

// authority is a CA, whose one certificate also serves as its servers'.
type authority struct {
	tls.Certificate
	pem string
}

func newAuthority(t *testing.T, name string) authority {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	fixture.Check(t, err)
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		DNSNames: []string{intranet}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	der, err := x509.CreateCertificate(rand.Reader, ca, ca, key.Public(), key)
	fixture.Check(t, err)
	return authority{tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))}
}

// fingerprint is a line of the PEM form that no other certificate has.
func (a authority) fingerprint() string {
	lines := strings.Split(a.pem, "\n")
	return lines[len(lines)-4]
}

func (a authority) serve(t *testing.T, handler http.Handler) (url string) {
	server := httptest.NewUnstartedServer(handler)
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{a.Certificate}}, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

var greeting = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") })

func byName(url string) string { return strings.Replace(url, "127.0.0.1", intranet, 1) }

// onHostWith runs a command as the site's user, in a mount namespace in which
// the site's files stand in for those of the host. A folder, whose name ends in
// a slash, adds to the host's.
func onHostWith(t *testing.T, s *site.Site, standIns map[string]string, args ...string) string {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can give a command another /etc")
	}
	script := ""
	for hostPath, name := range standIns {
		if strings.HasSuffix(hostPath, "/") {
			script += fmt.Sprintf("mount -t overlay -o lowerdir=%s:%s overlay %[2]s\n", s.Path(name), hostPath)
		} else {
			script += fmt.Sprintf("mount --bind %s %s\n", s.Path(name), hostPath)
		}
	}
	script += fmt.Sprintf(`exec setpriv --reuid %d --regid %d --init-groups env "$@"`, s.UID, s.GID)
	cmd := s.Command(append([]string{"unshare", "--mount", "sh", "-ec", script, "sh"}, args...)...)
	cmd.SysProcAttr.Credential = nil
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, output[max(0, len(output)-6000):])
	}
	return string(output)
}

// tiny is the command that builds image.tar on the tiny base.
func tiny(args ...string) []string {
	return append([]string{"disk-image-create", "-n", "-t", "tar", "-o", "image", "tiny"}, args...)
}

// expectNowhere searches all that the build has left: outputs, record and cache.
func expectNowhere(t *testing.T, s *site.Site, log string, texts ...string) {
	t.Helper()
	search := func(name string, content []byte) {
		for _, text := range texts {
			if bytes.Contains(content, []byte(text)) {
				t.Errorf("%s holds %q", name, text)
			}
		}
	}
	search("the log", []byte(log))
	outputs, _ := filepath.Glob(s.Path("*.[dt]*")) // NAME.d and NAME.tar
	for _, top := range append(outputs, s.Path("home/.cache")) {
		fixture.Check(t, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				var content []byte
				content, err = os.ReadFile(path)
				search(path, content)
			}
			return err
		}))
	}
}

func mustFail(t *testing.T, s *site.Site, args ...string) string {
	t.Helper()
	output, status := s.Try(args...)
	if status == 0 {
		t.Errorf("%q succeeded:\n%s", args, output)
	}
	return output
}
