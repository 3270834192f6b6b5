package cloudimage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"

	"github.com/ingot/ingot/internal/fetch/download"
	"github.com/ingot/ingot/internal/text/textfile"
)

// signatureEndings turn a list's name into that of its detached signature.
var signatureEndings = []string{".gpg", ".asc", ".sign", ".sig"}

// ErrSignature is a list of sums that no key of the keyring vouches for.
var ErrSignature = errors.New("no good signature")

// trustedText returns the text of a list of sums, after checking its signature
// if there is a keyring. Of a clearsigned list, only the signed text counts.
func (d directory) trustedText(ctx context.Context, list string, data []byte) ([]byte, error) {
	text := textfile.Clean(data)
	signed, _ := clearsign.Decode(text)
	if signed != nil {
		text = signed.Plaintext
	}
	if d.req.Keyring == "" || len(bytes.TrimSpace(text)) == 0 {
		return text, nil
	}
	keys, err := readKeys(d.req.Keyring)
	if err != nil {
		return nil, err
	}
	if signed != nil {
		_, err = signed.VerifySignature(keys, nil)
	} else {
		err = d.checkDetached(ctx, keys, list, data)
	}
	if err != nil {
		return nil, fmt.Errorf("%w by a key of %s: %w", ErrSignature, d.req.Keyring, err)
	}
	return text, nil
}

func (d directory) checkDetached(ctx context.Context, keys openpgp.EntityList, list string, data []byte) error {
	for _, ending := range signatureEndings {
		signature, err := d.readList(ctx, list+ending)
		if errors.Is(err, download.ErrNotFound) || errors.Is(err, download.ErrNotCached) || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		check := openpgp.CheckDetachedSignature
		if bytes.Contains(signature, []byte(armorStart)) {
			check = openpgp.CheckArmoredDetachedSignature
		}
		_, err = check(keys, bytes.NewReader(data), bytes.NewReader(signature), nil)
		return err
	}
	return fmt.Errorf("the list is not clearsigned, and there is no %s with %s added", list, strings.Join(signatureEndings, ", "))
}

const armorStart = "-----BEGIN PGP "

// readKeys reads a binary keyring, or any number of armored ones in one file.
func readKeys(file string) (keys openpgp.EntityList, err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	blocks := strings.Split(string(data), armorStart)[1:]
	if len(blocks) == 0 {
		keys, err = openpgp.ReadKeyRing(bytes.NewReader(data))
	}
	for _, block := range blocks {
		more, blockErr := openpgp.ReadArmoredKeyRing(strings.NewReader(armorStart + block))
		keys, err = append(keys, more...), errors.Join(err, blockErr)
	}
	if err != nil {
		return nil, fmt.Errorf("read the keys in %s: %w", file, err)
	}
	return keys, nil
}
