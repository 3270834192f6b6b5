package ingottool

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ingot/ingot/builder/internal/certs"
)

// checkSiteCAs finds a bad file before the base is made.
func checkSiteCAs([]string) error {
	found, err := siteCAs()
	for _, ca := range found {
		if time.Now().After(ca.NotAfter) {
			fmt.Printf("Ingot warning: site-ca: the certificate of %q expired on %s\n", ca.Subject.CommonName, ca.NotAfter.Format(time.DateOnly))
		}
	}
	return err
}

var unfitForFileName = regexp.MustCompile(`[^a-z0-9]+`)

// installSiteCAs gives each certificate a file of its own, as Debian's tools need.
func installSiteCAs([]string) error {
	found, err := siteCAs()
	if err != nil {
		return err
	}
	dir := "/usr/local/share/ca-certificates"
	if imageHas("/etc/pki/ca-trust") {
		dir = "/etc/pki/ca-trust/source/anchors"
	}
	for _, ca := range found {
		label := strings.Trim(unfitForFileName.ReplaceAllString("site "+strings.ToLower(ca.Subject.CommonName), "-"), "-")
		name := fmt.Sprintf("%s/%.64s-%.4x.crt", dir, label, sha256.Sum256(ca.Raw))
		fmt.Println("Adding", name)
		if err := writeImageFile(name, bytes.NewReader(certs.Certificate(ca.Raw).PEM())); err != nil {
			return err
		}
	}
	return nil
}

// siteCAs reads DIB_SITE_CA and each element's folder site-ca.
func siteCAs() ([]*x509.Certificate, error) {
	all, err := buildElements()
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(filepath.SplitList(os.Getenv("DIB_SITE_CA")), func(path string) bool { return path == "" })
	for _, element := range all {
		if info, err := os.Stat(element.Path("site-ca")); err == nil && info.IsDir() {
			paths = append(paths, element.Path("site-ca"))
		}
	}
	var found []*x509.Certificate
	var errs []error
	for _, path := range paths {
		for _, file := range certs.Files(path) {
			if file != path && strings.HasPrefix(filepath.Base(file), "README") {
				continue
			}
			inFile, err := certs.ReadFile(file)
			errs = append(errs, err)
			for _, der := range inFile {
				if ca, err := x509.ParseCertificate([]byte(der)); err != nil {
					errs = append(errs, fmt.Errorf("%s has a damaged certificate: %w", file, err))
				} else {
					found = append(found, ca)
				}
			}
		}
	}
	if err = errors.Join(errs...); err == nil && found == nil {
		err = errors.New("there is no certificate to install; name its file in DIB_SITE_CA, or put it in the folder site-ca of an element")
	}
	return found, err
}

func imageHas(name string) bool {
	path, err := imagePath(name)
	if err == nil {
		_, err = os.Stat(path)
	}
	return err == nil
}
