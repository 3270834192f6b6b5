package cloudimage

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	kit "github.com/ingot/ingot/internal/read/unpack/unpacktest"
)

type signer func(io.Writer, *openpgp.Entity, io.Reader, *packet.Config) error

// newVendor returns an armored public key, and a function that signs with it.
func newVendor(t *testing.T) (public string, detach func(signer, string) string) {
	key, err := openpgp.NewEntity("test", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	kit.Must(t, err)
	var armored strings.Builder
	w, err := armor.Encode(&armored, openpgp.PublicKeyType, nil)
	kit.Must(t, err)
	kit.Must(t, key.Serialize(w))
	kit.Must(t, w.Close())
	return armored.String() + "\n", func(sign signer, text string) string {
		var signature strings.Builder
		kit.Must(t, sign(&signature, key, strings.NewReader(text), nil))
		return signature.String()
	}
}

func TestAVendorsBadDay(t *testing.T) {
	public, detach := newVendor(t)
	olderPublic, _ := newVendor(t)
	_, detachAsStranger := newVendor(t)
	keyring := t.TempDir() + "/keys.asc"
	kit.Write(t, keyring, olderPublic+public)

	sums, otherSums := hexSum("image")+" *a-1.img\n", hexSum("other")+" *a-1.img\n"
	good := detach(openpgp.ArmoredDetachSign, sums)
	folders := map[string]map[string]string{
		"good":       {"": `<a href="a-1.img">`, "a-1.img": "image", "SUMS": sums, "SUMS.gpg": good},
		"binary":     {"": `<a href="a-1.img">`, "a-1.img": "image", "SUMS": sums, "SUMS.sign": detach(openpgp.DetachSign, sums)},
		"empty-list": {"": `<a href="a-1.img">`, "a-1.img": "image", "a-1.img.SUM": "", "SUMS": sums, "SUMS.gpg": good},
		"only-empty": {"": `<a href="a-1.img">`, "a-1.img": "other", "a-1.img.SUM": "", "SUMS": "\n"},
		"no-index":   {"a-1.img": "image", "SUMS": sums, "SUMS.gpg": good},
		"no-image":   {"": `<a href="a-1.img">`, "SUMS": sums, "SUMS.gpg": good},
		"damaged":    {"": `<a href="a-1.img">`, "a-1.img": "imag", "SUMS": sums, "SUMS.gpg": good},
		"unsigned":   {"": `<a href="a-1.img">`, "a-1.img": "other", "SUMS": otherSums},
		"edited":     {"": `<a href="a-1.img">`, "a-1.img": "other", "SUMS": otherSums, "SUMS.gpg": good},
		"stranger":   {"": `<a href="a-1.img">`, "a-1.img": "other", "SUMS": otherSums, "SUMS.gpg": detachAsStranger(openpgp.DetachSign, otherSums)},
		"newer":      {"": `<a href="a-1.img">`, "a-1.img": "other", "SUMS": otherSums, "SUMS.gpg": detach(openpgp.DetachSign, otherSums)},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		folder, name := path.Split(r.URL.Path)
		if content, found := folders[strings.Trim(folder, "/")][name]; found {
			fmt.Fprint(w, content)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()

	for folder, fault := range map[string]string{
		"good": "", "binary": "", "empty-list": "",
		"only-empty": "holds no SHA-256", "moved": "404", "no-index": "404", "no-image": "404", "damaged": "wrong digest",
		"unsigned": "not clearsigned", "edited": "no good signature", "stranger": "no good signature", "newer": "when the build began",
	} {
		t.Run(folder, func(t *testing.T) {
			var warnings []string
			req := Request{
				Location: server.URL + "/" + folder, Name: "a-*.img", Sums: []string{"{file}.SUM", "SUMS"}, Keyring: keyring,
				Identified: "sha256:" + hexSum("image"), CacheDir: t.TempDir(), Warn: func(text string) { warnings = append(warnings, text) },
			}
			if fault != "" {
				_, err := Fetch(t.Context(), req)
				kit.WantError(t, err, fault)
			}
			req.Alternatives = []Source{{Location: server.URL + "/good", Name: "a-1.img"}}
			for _, req.Offline = range []bool{false, true} {
				img, err := Fetch(t.Context(), req)
				if got, _ := os.ReadFile(img.Path); string(got) != "image" {
					t.Errorf("offline %t: got %q, %v", req.Offline, got, err)
				}
			}
			if told := len(warnings) == 1 && strings.Contains(warnings[0], fault); told != (fault != "") {
				t.Errorf("got the warnings %q", warnings)
			}
		})
	}
}

func TestShippedKeyringsHoldTheVendorsKeys(t *testing.T) {
	for file, fingerprint := range map[string]string{
		"ubuntu/ubuntu-cloudimage-keyring.gpg":                "D2EB44626FDDC30B513D5BB71A5D6C4C7DB87C81",
		"debootstrap/archive-keys/ubuntu-archive-keyring.gpg": "F6ECB3762474EDA9D21B7022871920D1991BC93C",
		"debootstrap/archive-keys/debian-archive-keyring.gpg": "04B54C3CDCA79751B16BC6B5225629DF75B188BD",
	} {
		keys, err := readKeys("../../../../elements/library/" + file)
		kit.Must(t, err)
		if !slices.ContainsFunc(keys, func(key *openpgp.Entity) bool { return fmt.Sprintf("%X", key.PrimaryKey.Fingerprint) == fingerprint }) {
			t.Errorf("%s lacks the key %s", file, fingerprint)
		}
	}
}
