package secret

import (
	"regexp"
	"slices"
	"strings"
)

// A password such as "debian" is also the name of the mirror and of an
// element. Stars in those places would tell every reader what it is, so such a
// word is hidden only where it stands as a password.

var (
	wordLike = regexp.MustCompile(`^[A-Za-z][a-z-]{1,15}[0-9]{0,2}$`)
	// namesSomethingPublic finds the variables whose values any log shows.
	namesSomethingPublic = regexp.MustCompile(`(^|_)(USER|USERNAME|LOGNAME|DISTRO_NAME|RELEASE|IMAGE_NAME|IMAGE_ELEMENT|ELEMENTS_PATH|HOME)$`)
)

// everydayWords are in the log of most builds, or in the paths of most images.
const everydayWords = `almalinux centos debian fedora redhat rhel rocky ubuntu bookworm trixie jammy noble stable testing ` +
	`openstack ironic heat nova neutron puppet ansible docker python systemd kernel grub ingot dpkg ` +
	`administrator root users guest login password passwd secret token default cloud image server build install package ` +
	`local system public private release update security mirror true false none`

func (m *Mask) isCommonplace(value string) bool {
	if !wordLike.MatchString(value) {
		return false
	}
	has := func(text string) bool { return strings.Contains(text, strings.ToLower(value)) }
	return has(everydayWords) || slices.ContainsFunc(m.public, has)
}

// asPassword matches the words after "user:", as chpasswd and curl take them,
// and after a label such as "--password" or "password is".
func asPassword(words []string) *regexp.Regexp {
	if len(words) == 0 {
		return nil
	}
	const label = `(?i:password|passwd|passphrase|pass|pw|secret|token)(?: is)?[ =:'"]+`
	return regexp.MustCompile(`(\w:|` + label + `)(?:` + strings.Join(words, "|") + `)($|[^\w./-])`)
}
