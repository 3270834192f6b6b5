package asimage

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"slices"
)

// bundles are where Debian and the Red Hat family gather what the image trusts.
var bundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/pki/tls/certs/ca-bundle.crt"}

func (c *Client) tlsConfig() *tls.Config {
	// The host's authorities count too, since they are lent to each hook.
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, path := range append([]string{c.CAFile, c.Env["SSL_CERT_FILE"], c.Env["CURL_CA_BUNDLE"], c.Env["GIT_SSL_CAINFO"]}, bundles...) {
		roots.AppendCertsFromPEM(File(c.Image, path))
	}
	for _, der := range c.Roots {
		if root, err := x509.ParseCertificate(der); err == nil {
			roots.AddCert(root)
		}
	}
	config := &tls.Config{RootCAs: roots, InsecureSkipVerify: c.Insecure, VerifyConnection: c.noteRoot}
	if pair, err := tls.X509KeyPair(File(c.Image, c.CertFile), File(c.Image, cmp.Or(c.KeyFile, c.CertFile))); err == nil {
		config.Certificates = []tls.Certificate{pair}
	}
	return config
}

func (c *Client) noteRoot(state tls.ConnectionState) error {
	if len(state.VerifiedChains) == 0 {
		return nil
	}
	chain := state.VerifiedChains[0]
	root := chain[len(chain)-1]
	_, foreign := root.Verify(x509.VerifyOptions{})
	if foreign != nil && !slices.ContainsFunc(c.Roots, func(known []byte) bool { return bytes.Equal(known, root.Raw) }) {
		c.Roots = append(c.Roots, root.Raw)
	}
	return nil
}
