// Package certs reads CA certificates from files and folders, as people keep them.
package certs

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/text/textfile"
)

// Certificate is the DER form.
type Certificate string

// PEM returns the text form.
func (c Certificate) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte(c)})
}

// maxFileSize is ten times a distribution's whole store.
const maxFileSize = 16 << 20

// ReadFile returns the certificates of a PEM or DER file, and nothing else of it.
func ReadFile(path string) ([]Certificate, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileSize) {
		return nil, fmt.Errorf("%s is not a regular file of at most %d MiB", path, maxFileSize>>20)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var found []Certificate
	text := textfile.Clean(content)
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			found = append(found, Certificate(block.Bytes))
		}
	}
	if _, err := x509.ParseCertificate(content); err == nil {
		found = append(found, Certificate(content))
	}
	switch {
	case len(found) > 0:
		return found, nil
	case bytes.Contains(text, []byte("PRIVATE KEY-----")):
		return nil, fmt.Errorf("%s is a private key; give the CA's certificate instead", path)
	case bytes.Contains(text, []byte("BEGIN PKCS7")), strings.EqualFold(filepath.Ext(path), ".p7b"):
		return nil, fmt.Errorf("%s is a PKCS #7 file; convert it with openssl pkcs7 -print_certs", path)
	}
	return nil, fmt.Errorf("%s holds no certificate in PEM or DER form", path)
}

// Files returns the files of a folder, or else the path itself.
func Files(path string) []string {
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path}
	}
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files
}

// Collect returns each certificate in some files and folders once, and passes
// over whatever else it meets, as TLS libraries do.
func Collect(paths ...string) []Certificate {
	var all []Certificate
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		for _, file := range Files(path) {
			found, _ := ReadFile(file)
			all = append(all, found...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
