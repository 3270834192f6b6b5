package lend

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/ingot/ingot/builder/internal/certs"
	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/chroot"
)

// Variables by which programs are told of CAs. docs/company-networks.md has the same list.
var (
	fileVariables = []string{
		"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS",
		"NPM_CONFIG_CAFILE", "npm_config_cafile", "AWS_CA_BUNDLE", "CARGO_HTTP_CAINFO", "CONDA_SSL_VERIFY", "BUNDLE_SSL_CA_CERT",
		"HTTPLIB2_CA_CERTS", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "NIX_SSL_CERT_FILE", "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
	}
	folderVariables = []string{"SSL_CERT_DIR", "GIT_SSL_CAPATH"}
)

// siteCAVariable names the CAs that the element site-ca installs, which is too
// late for the bootstrap.
const siteCAVariable = "DIB_SITE_CA"

var (
	// bundles are where distributions keep all that the system trusts.
	bundles = []string{
		debianBundle, "/etc/pki/tls/certs/ca-bundle.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
		"/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	}
	// vendorRoots are where they keep the public CAs, which any image's store has too.
	vendorRoots = []string{
		"/usr/share/ca-certificates/mozilla", "/usr/share/ca-certificates/trust-source",
		"/usr/share/pki/ca-trust-source", "/usr/share/pki/trust",
	}
	markedCertificate = regexp.MustCompile(`(?s)` + mark + `\n-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----\n?`)
)

const (
	debianBundle = "/etc/ssl/certs/ca-certificates.crt"
	allFile      = privateDir + "/all-cas.pem"
	ownFile      = privateDir + "/own-cas.pem"
	aptFile      = privateDir + "/apt-cas.pem"
	aptSettings  = "/etc/apt/apt.conf.d/00ingot-lent-cas"
)

// trust is the CAs that the host and the caller's variables accept.
type trust struct {
	// all and own are marked bundles; own lacks the public CAs.
	all, own []byte
	// hostBundle is the host's store, if the variables add to it.
	hostBundle string
	// pointers are the variables that name a path on the host.
	pointers []string
}

func readTrust(env environ.Env) trust {
	var t trust
	var store []string
	if i := slices.IndexFunc(bundles, isThere); i >= 0 {
		store = bundles[i : i+1]
	}
	paths := slices.Concat(store, filepath.SplitList(env[siteCAVariable]))
	for _, name := range slices.Concat(fileVariables, folderVariables) {
		if named := filepath.SplitList(env[name]); slices.ContainsFunc(named, isThere) {
			t.pointers, paths = append(t.pointers, name), append(paths, named...)
		}
	}
	all, public := certs.Collect(paths...), certs.Collect(vendorRoots...)
	for _, certificate := range all {
		text := append([]byte(mark+"\n"), certificate.PEM()...)
		t.all = append(t.all, text...)
		if _, isPublic := slices.BinarySearch(public, certificate); !isPublic {
			t.own = append(t.own, text...)
		}
	}
	if len(store) > 0 && len(paths) > 1 && len(all) > len(certs.Collect(store...)) {
		t.hostBundle = store[0]
	}
	return t
}

func isThere(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// offer also widens the sandbox's view of the host's store, since dnf, wget and
// older apt heed none of the variables.
func (t trust) offer() error {
	unmarked := bytes.ReplaceAll(t.all, []byte(mark+"\n"), nil)
	err := errors.Join(
		os.WriteFile(chroot.Dir+allFile, unmarked, 0o644),
		os.WriteFile(chroot.Dir+aptFile, unmarked, 0o644),
		os.WriteFile(chroot.Dir+ownFile, t.own, 0o644),
	)
	if err != nil || t.hostBundle == "" {
		return err
	}
	return chroot.BindReadOnly(chroot.Dir+allFile, t.hostBundle)
}

// redirect points the variables at the image's store, where their CAs are lent.
func (t trust) redirect(env environ.Env, bundle string) {
	for _, name := range t.pointers {
		if env[name] = bundle; slices.Contains(folderVariables, name) {
			delete(env, name)
		}
	}
}

func (l *Lender) imageBundle() string {
	if i := slices.IndexFunc(bundles, l.imageHas); i >= 0 {
		return bundles[i]
	}
	return debianBundle
}

// imageHas does not count a link to nothing.
func (l *Lender) imageHas(name string) bool {
	path, err := l.image.Follow(name)
	return err == nil && isThere(path)
}

// aptTrust serves an image without a store. apt takes only one file, so each
// update adds to that whatever store the hook has written meanwhile.
const aptTrust = `Acquire::https::CAInfo "` + aptFile + `";
APT::Update::Pre-Invoke { "cat ` + allFile + ` ` + debianBundle + ` 2>/dev/null >` + aptFile + ` || true"; };
`

func (l *Lender) trustLoans() (loans []*loan) {
	if len(l.trust.all) == 0 {
		return nil
	}
	const redHatAnchors = "/etc/pki/ca-trust/source/anchors"
	bundle := &loan{name: l.imageBundle(), text: l.trust.own, marked: markedCertificate, mode: 0o644, private: true, owner: "/usr/bin/openssl"}
	hasStore, hasApt, hasOwn := l.imageHas(bundle.name), l.imageHas(filepath.Dir(aptSettings)), len(l.trust.own) > 0
	if !hasStore {
		bundle.text = l.trust.all
	}
	// Without need, no store is feigned: a hook might take it for the package's.
	if hasOwn || !hasStore && len(l.trust.pointers) > 0 {
		loans = append(loans, bundle)
	}
	if hasApt && !hasStore {
		loans = append(loans, &loan{name: aptSettings, text: []byte(aptTrust), mode: 0o644})
	}
	// A hook may make the store anew, and then go on to download.
	switch {
	case hasOwn && l.imageHas(redHatAnchors):
		loans = append(loans, &loan{name: redHatAnchors + "/ingot-lent.pem", text: l.trust.own, mode: 0o644})
		bundle.replaced = func() error { return l.Run("/usr/bin/env", "update-ca-trust", "extract") }
	case len(loans) > 0 && (hasApt || l.imageHas("/etc/ca-certificates")):
		loans = append(loans, &loan{
			name: "/etc/ca-certificates/update.d/zz-ingot-lent", mode: 0o755, owner: "/usr/sbin/update-ca-certificates",
			text: fmt.Appendf(nil, "#!/bin/sh\ncat >/dev/null\nrm -f %s\ncat %s >>%s\n", aptSettings, ownFile, debianBundle),
		})
	}
	return loans
}
