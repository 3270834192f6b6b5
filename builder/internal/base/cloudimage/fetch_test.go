package cloudimage

import (
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	kit "github.com/ingot/ingot/internal/read/unpack/unpacktest"
)

func hexSum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// sign returns the clearsigned text and a keyring with the new key that signed it.
func sign(t *testing.T, text string) (signed, keyring string) {
	key, err := openpgp.NewEntity("test", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	kit.Must(t, err)
	var out, public strings.Builder
	w, err := clearsign.Encode(&out, key.PrivateKey, nil)
	kit.Must(t, err)
	fmt.Fprint(w, text)
	kit.Must(t, w.Close())
	kit.Must(t, key.Serialize(&public))
	keyring = t.TempDir() + "/key"
	kit.Write(t, keyring, public.String())
	return out.String(), keyring
}

func TestFetch(t *testing.T) {
	site, cache := t.TempDir(), t.TempDir()
	signed, keyring := sign(t, "# Cloud-1.10.qcow2: 3 bytes\nSHA256 (Cloud-1.10.qcow2) = "+hexSum("new")+"\n")
	_, otherKeyring := sign(t, "")
	for name, content := range map[string]string{
		"Cloud-1.9.qcow2": "old", "Cloud-1.10.qcow2": "new", "a b%.img": "odd",
		"Cloud-1.10-CHECKSUM":       "SHA256 (Cloud-1.10.qcow2) = " + hexSum("unsigned") + "\n" + signed,
		"Cloud-1.11-CHECKSUM.other": "",
		"Cloud-1.9.qcow2.SHA256SUM": "SHA256 (Cloud-1.9.qcow2) = " + hexSum("old"),
		"SHA256SUMS":                "\ufeff" + hexSum("odd") + " *a b%.img\r\n" + hexSum("wrong") + "  Cloud-1.9.qcow2\r\n",
		"SHA512SUMS":                fmt.Sprintf("%X  ./Cloud-1.9.qcow2\n", sha512.Sum512([]byte("old"))),
	} {
		kit.Write(t, site+"/images/"+name, content)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(site)))
	defer server.Close()
	cases := []struct {
		req           Request
		want, failure string
	}{
		{req: Request{Name: "Cloud-*.qcow2", Sums: []string{"Cloud-*-CHECKSUM"}, Keyring: keyring}, want: "new"},
		{req: Request{Name: "Cloud-1.9.qcow2", Sums: []string{"{file}.SHA256SUM"}}, want: "old"},
		{req: Request{Location: "/Cloud-1.9.qcow2", Sums: []string{"SHA*5??SUMS"}}, want: "old"},
		{req: Request{Name: "a*.img", Sums: []string{"SHA256SUMS"}}, want: "odd"},
		{req: Request{Name: "Cloud-1.9.qcow2", Sums: []string{"SHA256SUMS"}}, failure: "wrong digest"},
		{req: Request{Name: "Cloud-1.10.qcow2", Sums: []string{"SHA256SUMS"}}, failure: "holds no SHA-256"},
		{req: Request{Name: "Cloud-*.qcow2", Sums: []string{"*-CHECKSUM"}, Keyring: otherKeyring}, failure: "signature"},
		{req: Request{Name: "a*.img", Sums: []string{"SHA256SUMS"}, Keyring: keyring}, failure: "not clearsigned"},
		{req: Request{Name: "Server-*.qcow2"}, failure: "matches Server-*.qcow2"},
		{req: Request{Name: "../up"}, failure: "not the name of a file"},
	}
	for i, base := range []string{site, "file://" + site, server.URL, server.URL} {
		offline := i == 3
		if offline {
			server.Close()
		}
		for _, c := range cases {
			c.req.Location, c.req.CacheDir, c.req.Offline = base+"/images"+c.req.Location, cache, offline
			img, err := Fetch(t.Context(), c.req)
			if c.failure != "" {
				kit.WantError(t, err, c.failure)
			} else if got, _ := os.ReadFile(img.Path); string(got) != c.want || img.Digest == "" {
				t.Errorf("%+v: got %q, %v", c.req, got, err)
			}
		}
	}
}

const apacheIndex = `<a href="?C=N;O=D">Name</a> <a href="/up/">Parent</a>
<a href="C-9-20260302.0.qcow2">C-9-2026..&gt;</a> <A HREF='./C-9-latest.qcow2'>x</A> <a href=/a/C-9-20251201.0.qcow2>y</a>
<a href="C-9-20260302.0.qcow2.SHA256SUM">z</a>`

func TestIndex(t *testing.T) {
	got := newestFirst(linkedNames([]byte(apacheIndex)), "C-9-*.qcow2")
	if want := []string{"C-9-latest.qcow2", "C-9-20260302.0.qcow2", "C-9-20251201.0.qcow2"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzTextFormats(f *testing.F) {
	for _, seed := range []string{apacheIndex, "SHA256 (f) = " + hexSum(""), hexSum("") + " *f"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if digest, found := findSum(data, "f"); found && len(digest) != 7+64 && len(digest) != 7+128 {
			t.Errorf("digest %q", digest)
		}
		for _, name := range newestFirst(linkedNames(data), "*") {
			if strings.Contains(name, "/") {
				t.Errorf("name %q", name)
			}
		}
	})
}
