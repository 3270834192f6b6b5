// Package secret tells which variables hold secrets, and keeps their values
// out of logs and manifests.
package secret

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/text/textfile"
)

// Hidden takes a secret's place.
const Hidden = "***"

// Declared is the variable that lists further variables to treat as secrets.
const Declared = "INGOT_SECRETS"

var (
	secretName = regexp.MustCompile(`(?i)PASSWORD|PASSWD|PASSPHRASE|SECRET|TOKEN|CREDENTIAL|` +
		`(PRIVATE|API|ACCESS|ACTIVATION|LICEN[CS]E|ENCRYPTION|SIGNING|LUKS|AUTH)_?KEY|(^|_)(PASS|PW|ROOTPW|BINDPW)$|_PWD$`)
	// A doubtful name may as well hold a path, a switch or a public key.
	doubtfulName = regexp.MustCompile(`(?i)(^|_)(KEY|AUTH|AUTHORIZATION|CREDS?|PAT|PSK|JWT|BEARER|COOKIE|SALT|HMAC)(_(B64|BASE64|DATA|HEADER|[0-9]+))?$|_PASS_`)
	publicName   = regexp.MustCompile(`(?i)(^|_)(PUB|PUBLIC|GPG|PGP|APT|RPM|REPO|AUTHORIZED|CACHE|SORT)_KEY`)
	publicValue  = regexp.MustCompile(`(?i)^(~|\.{0,2})/[\w.@-]+(/[\w.@ -]+)*$|^(https?|file)://|^(ssh|ecdsa)-\S+ |^-----BEGIN [A-Z ]*(PUBLIC|CERTIFICATE)|` +
		`^([01]|true|false|yes|no|on|off|none)$`)
	// A variable that says where a secret is does not hold one.
	locationName = regexp.MustCompile(`(?i)_(FILE|PATH|DIR|HELPER)$|^INGOT_SECRET(S|_FILES)$`)
)

// IsName reports whether a variable's name alone marks it as a secret.
func IsName(name string) bool {
	return secretName.MatchString(name) && !locationName.MatchString(name)
}

// IsVariable reports whether a variable of env holds a secret: by its name,
// because the user has declared it, or in a URL.
func IsVariable(name string, env map[string]string) bool {
	return isWhole(name, env[name], textfile.Items(env[Declared])) || InURL(env[name])
}

// isWhole reports whether all of a variable's value is secret.
func isWhole(name, value string, declared []string) bool {
	if value == "" {
		return false
	}
	return IsName(name) || slices.Contains(declared, name) ||
		doubtfulName.MatchString(name) && !publicName.MatchString(name) && !publicValue.MatchString(strings.TrimSpace(value))
}
