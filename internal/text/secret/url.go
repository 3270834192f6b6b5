package secret

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	// People paste passwords unescaped, so one may hold @ and /. Digits and a
	// slash after the colon are a port, and a digest after the @ pins an image.
	userInfo = regexp.MustCompile(`\b([A-Za-z][\w+.-]*)://([^/\s'"]+|[^/\s'":@\[]*:\d*[^\d/\s'"][^\s'"@]*)@(sha256:)?`)
	// A signed URL, such as Swift's or S3's, is as good as a password.
	signature = regexp.MustCompile(`(?i)([?&;](?:[\w-]*[_-])?(?:sig|signature|token|password|pwd|secret|key|apikey|credential)=)([^&;\s'"]+)`)
	// In these schemes a user without a password is often a token.
	tokenScheme = regexp.MustCompile(`(?i)(^|\+)(https?|ftp|docker|socks5h?)$`)
	hostName    = regexp.MustCompile(`://(?:[^/\s]*@)?([\w.-]+)(?::\d+)?(?:[/\s]|$)`)
	// wholeURL is a value in which even quotes are part of the password.
	wholeURL = regexp.MustCompile(`^[A-Za-z][\w+.:-]*://[^/\s:@]*:([^/\s]+)@[\w.-]+(?::\d{1,5})?(?:/[^@\s]*)?$`)
)

// InURL reports whether text has a URL with a password, a token or a signature.
func InURL(text string) bool { return hideInURLs(text) != text || wholeURL.MatchString(text) }

func hideInURLs(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	text = userInfo.ReplaceAllStringFunc(text, func(start string) string {
		scheme, user, _ := strings.Cut(start, "://")
		if !strings.HasSuffix(user, "@") || !strings.Contains(user, ":") && !tokenScheme.MatchString(scheme) {
			return start
		}
		return scheme + "://" + Hidden + "@"
	})
	return signature.ReplaceAllString(text, "${1}"+Hidden)
}

// passwordsIn returns the passwords of a value's URLs, as written and decoded,
// since a hook may take them out and print them.
func passwordsIn(value string) []string {
	var passwords []string
	if match := wholeURL.FindStringSubmatch(value); match != nil {
		passwords = append(passwords, match[1])
	}
	for part := range strings.SplitSeq(value, ",") {
		for _, match := range userInfo.FindAllStringSubmatch(part, -1) {
			if _, password, found := strings.Cut(match[2], ":"); found && match[3] == "" {
				passwords = append(passwords, password)
			}
		}
	}
	for _, password := range passwords {
		if decoded, err := url.PathUnescape(password); err == nil {
			passwords = append(passwords, decoded)
		}
	}
	return passwords
}
