package uploadtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/judge"
	"github.com/ingot/ingot/internal/testkit/site"
)

const certificateID = "0b7ef1c2-8a1d-4a0e-9a57-3f1d1a2b3c4d"

// askCursive verifies each image as Glance does, with its name's certificate in
// place of a key manager: first the file, then the file with one byte changed.
const askCursive = `
import json, sys
from cryptography import exceptions, x509
from cursive import signature_utils as s
data = open("node.raw", "rb").read()
for i in json.loads(sys.argv[1]):
    s.get_certificate = lambda *_: x509.load_pem_x509_certificate(open(i["name"] + ".crt", "rb").read())
    for content in data, data[:-1] + b"!":
        verifier = s.get_verifier(None, i["img_signature_certificate_uuid"], i["img_signature_hash_method"],
                                  i["img_signature"], i["img_signature_key_type"])
        verifier.update(content)
        try:
            verifier.verify()
            print(i["name"], "accepted")
        except exceptions.InvalidSignature:
            print(i["name"], "refused")
`

func TestCursiveVerifiesTheSignature(t *testing.T) {
	m := newMock(t)
	write(t, "node.raw", disk)
	signed := func(name, kind string) string {
		judge.Run(t, "openssl", strings.Fields("req -x509 -subj /CN=test -out "+name+".crt -keyout "+name+".key -newkey "+kind)...)
		return "node.raw --name " + name + " --sign-key-path " + name + ".key --sign-cert-id " + certificateID
	}
	for _, key := range [][2]string{{"rsa", "rsa:2048"}, {"p384", "ec -pkeyopt ec_paramgen_curve:P-384"}, {"p521", "ec -pkeyopt ec_paramgen_curve:P-521"}} {
		unsigned := upload(t, "node.raw --name "+key[0], 0)
		args := signed(key[0], key[1]+" -nodes") + " --replace"
		upload(t, args, 0, "is active", "deleted the older "+unsigned)
		upload(t, args, 0, "in Glance already")
	}
	all, _ := json.Marshal(m.all())
	site.Contains(t, strings.Join(strings.Fields(judge.Run(t, "/usr/bin/python3", "-B", "-c", askCursive, string(all))), " "),
		"p521 accepted p521 refused p384 accepted p384 refused rsa accepted rsa refused")

	upload(t, signed("p256", "ec -pkeyopt ec_paramgen_curve:P-256 -nodes"), 1, "cannot verify this kind of key")
	upload(t, signed("locked", "ed25519 -passout pass:secret"), 1, "has a passphrase")
}

func TestKeep(t *testing.T) {
	m := newMock(t)
	release := func(number, kernel int, flags string, status int, messages ...string) {
		t.Helper()
		build(t, nil, map[string]string{"node.raw": fmt.Sprint(disk, number), "node.vmlinuz": fmt.Sprint("kernel", kernel), "node.initrd": "070701"})
		upload(t, fmt.Sprintf("node.raw --name node --property release=%d %s", number, flags), status, messages...)
	}
	shown, hidden := func(n int) image { return image{"release": n, "os_hidden": nil} }, image{"os_hidden": true}
	kernel, ramdisk := image{"name": "node-vmlinuz", "os_hidden": nil}, image{"name": "node-initrd", "os_hidden": nil}
	release(1, 1, "--keep 2", 0)
	release(2, 2, "--keep 2", 0)
	release(3, 2, "--keep 2", 0, "hid the older")
	m.want(t, shown(3), shown(2), kernel, hidden, ramdisk, hidden)

	// The second kernel stays while an image needs it, even one that cannot be deleted.
	m.fail(1, "DELETE", m.all()[1]["id"].(string), answer(http.StatusConflict))
	release(4, 3, "--keep 1 --delete-older", 1, "is ready, but the older", "deleted the older")
	m.want(t, shown(4), kernel, shown(2), kernel, hidden, ramdisk, hidden)
	release(4, 3, "--keep 1 --delete-older", 0)
	m.want(t, shown(4), kernel, hidden, ramdisk, hidden)
}

func TestStores(t *testing.T) {
	m := newMock(t)
	write(t, "node.raw", disk)
	upload(t, "node.raw --name node --store tape", 1, "--store takes ceph, edge")
	upload(t, "node.raw --name node --store edge", 0)
	upload(t, "node.raw --name node --store edge --store ceph --import", 0, "is active")
	upload(t, "node.raw --name node --store ceph", 0, "in Glance already")
	m.want(t, image{"stores": "edge,ceph"}, image{"stores": "edge"})
	m.fail(1, "GET", "/stores", answer(http.StatusNotFound))
	upload(t, "node.raw --name node --store ceph", 1, "no choice of stores")
}

func TestImportWhoseAnswersAreLost(t *testing.T) {
	m := newMock(t)
	write(t, "node.raw", disk)
	m.fail(1, "PUT", "/stage", m.loseAnswer)
	m.fail(1, "POST", "/import", m.loseAnswer)
	upload(t, "node.raw --name node --import --attempts 1", 0, "is active")
}

func TestRefusalBeforeTheLastByteIsHeard(t *testing.T) {
	m := newMock(t)
	write(t, "node.raw", "")
	fixture.Check(t, os.Truncate("node.raw", 8<<20))
	const tries = 10
	m.fail(tries, "PUT", "/file", func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(conn, "HTTP/1.1 413 Request Entity Too Large\r\nContent-Length: 9\r\nConnection: close\r\n\r\nover size")
		conn.Close()
	})
	for range tries {
		upload(t, "node.raw --name node --attempts 1", 1, "413 Request Entity Too Large (over size)")
	}
}
