package cloudimage

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"

	"github.com/ingot/ingot/internal/text/textfile"
)

var (
	gnuSum = regexp.MustCompile(`^([0-9a-fA-F]+)(?:\s+\*?(.+))?$`)
	bsdSum = regexp.MustCompile(`(?i)^SHA(?:2-)?(?:256|512) ?\((.+)\) ?= ?([0-9a-f]+)$`)

	algorithmByLength = map[int]string{64: "sha256:", 128: "sha512:"}

	errNotListed = errors.New("not listed")
)

// findSum returns a file's digest from a list in the style of sha256sum or of
// BSD. Of a clearsigned list, only the signed text counts.
func findSum(data []byte, file, keyring string) (string, error) {
	data = textfile.Clean(data)
	signed, _ := clearsign.Decode(data)
	if keyring != "" {
		if err := checkSignature(signed, keyring); err != nil {
			return "", err
		}
	}
	if signed != nil {
		data = signed.Plaintext
	}
	lines := textfile.Lines(data)
	for _, line := range lines {
		var name, sum string
		if m := bsdSum.FindStringSubmatch(line.Text); m != nil {
			name, sum = m[1], m[2]
		} else if m := gnuSum.FindStringSubmatch(line.Text); m != nil {
			name, sum = m[2], m[1]
		}
		isForFile := path.Clean(name) == file || name == "" && len(lines) == 1
		if algorithm, ok := algorithmByLength[len(sum)]; ok && isForFile {
			return algorithm + strings.ToLower(sum), nil
		}
	}
	return "", errNotListed
}

func checkSignature(signed *clearsign.Block, keyring string) error {
	if signed == nil {
		return errors.New("the list is not clearsigned")
	}
	data, err := os.ReadFile(keyring)
	if err != nil {
		return err
	}
	keys, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(data))
	if err != nil {
		keys, err = openpgp.ReadKeyRing(bytes.NewReader(data))
	}
	if err == nil {
		_, err = signed.VerifySignature(keys, nil)
	}
	if err != nil {
		return fmt.Errorf("check its signature against %s: %w", keyring, err)
	}
	return nil
}
