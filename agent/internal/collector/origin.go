package collector

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"regexp"
)

func digest(facts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", facts)))
}

// Origin stands for the document that a source is set to read, whatever the
// credentials. It is empty for a source that has only one.
func Origin(source Source) string {
	switch s := source.(type) {
	case *Request:
		return digest(unsigned(s.URL))
	case *Heat:
		return digest(s.Credentials.ProjectID, s.Resource)
	case *CFN:
		return digest(s.Stack, s.Paths)
	case *Zaqar:
		return digest(s.Credentials.ProjectID, s.Queue)
	}
	return ""
}

var signatureKey = regexp.MustCompile(`^(temp_url_.*|X-Amz-.*|Signature|Expires|AWSAccessKeyId)$`)

// unsigned returns a URL without the signature of Swift or S3, which can be renewed.
func unsigned(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	query := parsed.Query()
	maps.DeleteFunc(query, func(key string, _ []string) bool { return signatureKey.MatchString(key) })
	parsed.User, parsed.RawQuery = nil, query.Encode()
	return parsed.String()
}
