package glance

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"

	"github.com/ingot/ingot/internal/text/textfile"
)

// The properties that Glance and Nova verify, through the library cursive.
const (
	signatureProperty   = "img_signature"
	certificateProperty = "img_signature_certificate_uuid"
	keyTypeProperty     = "img_signature_key_type"
	hashMethodProperty  = "img_signature_hash_method"
)

// signer signs files for the certificate that the cloud's key manager holds.
type signer struct {
	key                  crypto.Signer
	keyType, certificate string
}

// pss has the longest salt that fits, the only length that cursive takes.
var pss = &rsa.PSSOptions{Hash: crypto.SHA256, SaltLength: rsa.PSSSaltLengthAuto}

func newSigner(keyFile, certificate string) (*signer, error) {
	key, err := readKey(keyFile)
	if err != nil {
		return nil, fmt.Errorf("--sign-key-path %s: %w", keyFile, err)
	}
	switch key := key.(type) {
	case *rsa.PrivateKey:
		return &signer{key, "RSA-PSS", certificate}, nil
	case *ecdsa.PrivateKey:
		if name := map[elliptic.Curve]string{elliptic.P384(): "ECC_SECP384R1", elliptic.P521(): "ECC_SECP521R1"}[key.Curve]; name != "" {
			return &signer{key, name, certificate}, nil
		}
	}
	return nil, fmt.Errorf("--sign-key-path %s: Glance cannot verify this kind of key; use RSA, or the curve P-384 or P-521", keyFile)
}

func readKey(path string) (any, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		switch {
		case strings.Contains(block.Type+block.Headers["Proc-Type"], "ENCRYPTED"):
			return nil, errors.New("the key has a passphrase; give it as --sign-key-path <(openssl pkey -in FILE)")
		case block.Type == "PRIVATE KEY":
			return x509.ParsePKCS8PrivateKey(block.Bytes)
		case block.Type == "RSA PRIVATE KEY":
			return x509.ParsePKCS1PrivateKey(block.Bytes)
		case block.Type == "EC PRIVATE KEY":
			return x509.ParseECPrivateKey(block.Bytes)
		}
	}
	return nil, errors.New("the file holds no private key in PEM form")
}

func (p *part) digest() []byte {
	digest, _ := hex.DecodeString(p.hashes["sha256"])
	return digest
}

// sign adds the part's signature to its properties.
func (s *signer) sign(p *part, properties map[string]string) error {
	signature, err := s.key.Sign(rand.Reader, p.digest(), pss) // ECDSA reads only the hash from the options
	properties[signatureProperty] = base64.StdEncoding.EncodeToString(signature)
	properties[certificateProperty], properties[keyTypeProperty], properties[hashMethodProperty] = s.certificate, s.keyType, "SHA-256"
	return err
}

// hasSigned verifies, since no two signatures of the same bytes are equal.
func (s *signer) hasSigned(p *part, image *images.Image) bool {
	signature, err := base64.StdEncoding.DecodeString(property(image, signatureProperty))
	if err != nil || property(image, certificateProperty) != s.certificate {
		return false
	}
	if public, is := s.key.Public().(*rsa.PublicKey); is {
		return rsa.VerifyPSS(public, crypto.SHA256, p.digest(), signature, pss) == nil
	}
	return ecdsa.VerifyASN1(s.key.Public().(*ecdsa.PublicKey), p.digest(), signature)
}
