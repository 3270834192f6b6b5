package cache

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/text/secret"
)

var (
	// volatile variables describe the terminal, the login, the proxy, the CI job
	// or where the builder keeps things. They count only where they are named.
	// docs/cache.md has the same list.
	volatile = regexp.MustCompile(`^(` + strings.Join([]string{
		`TERM.*|COLORTERM|LS_COLORS|LINES|COLUMNS|TMUX.*|STY|WINDOW.*|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|PS[1-4]`,
		`_|SHLVL|OLDPWD|MAIL|HOSTNAME|SSH_.*|SUDO_.*|XDG_.*|DBUS_.*|GPG_TTY|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|MAKE(FLAGS|LEVEL)|MFLAGS`,
		`(?i:(http|https|ftp|all|no)_proxy)`,
		`CI|CI_.*|GITHUB_.*|GITLAB_.*|RUNNER_.*|ACTIONS_.*|ZUUL_.*|JENKINS_.*|BUILD_(ID|NUMBER|TAG|URL)|JOB_(NAME|URL|COMPLETION_INDEX)|KUBERNETES_.*`,
		`TMP_DIR|break.*|INGOT_(NO_)?CACHE.*|DIB_(ARGS|ENV|IMAGE_CACHE|LOCKFILES|QUIET|NO_TIMESTAMP|NO_TMPFS|MIN_TMPFS|PYTHON_EXEC)`,
	}, "|") + `)$`)

	// hostPaths lead nowhere in the image, so they too count only where they are named.
	hostPaths = regexp.MustCompile(`^(ELEMENTS_PATH|IMAGE_ELEMENT_YAML|IMAGE_NAME|DIB_MANIFEST_SAVE_DIR)$`)

	// builderOwn variables mean nothing to the programs that a built-in hook
	// starts, so for such a hook they count only where it names them.
	builderOwn = regexp.MustCompile(`^(DIB_.*|IMAGE_.*|INGOT_.*|TMP_.*|ELEMENTS_PATH|FS_TYPE|ROOT_LABEL|MKFS_OPTS|MAX_ONLINE_RESIZE|` +
		`QEMU_IMG_OPTIONS|DOCKER_TARGET|SKIP_BASE|RAMDISK_ELEMENT|OVERWRITE_OLD_IMAGE|EFI_BOOT_DIR)$`)

	identifier = regexp.MustCompile(`[A-Za-z_][A-Za-z0-9_]+`)
	// readsAll finds code that takes the environment as a whole, or builds names.
	readsAll = regexp.MustCompile(`(?m)\b(printenv|compgen|environ|eval|envsubst)\b|\$\{!|` +
		`(^|[\s(;|&/])(env|set|export|declare|typeset)( +-[0px]+)? *($|[|>)])`)
	userInfo = regexp.MustCompile(`://[^/\s]+@`)
)

// countedVariables returns the variables that are part of the step's key.
func (s *subject) countedVariables() []string {
	names := s.spelledIn(s.text)
	for _, name := range s.env.Names() {
		switch {
		case name == "SOURCE_DATE_EPOCH" || name == "INGOT_ARCH":
		case s.builtIn && (!s.InImage || builderOwn.MatchString(name) || volatile.MatchString(name)):
			continue
		case (volatile.MatchString(name) || hostPaths.MatchString(name)) && !s.hooks.thirdPartyNames(name):
			continue
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// spelledIn returns the variables that a text may read, of those that are set.
func (s *subject) spelledIn(text string) []string {
	if !s.builtIn && readsAll.MatchString(text) {
		return s.env.Names()
	}
	var names []string
	words := identifiers(text)
	for _, name := range s.env.Names() {
		// Tracing, the proxy and the caller's folders do not change what a built-in hook makes.
		if s.builtIn && (name == "DIB_DEBUG_TRACE" || name == "PATH" || name == "HOME" || volatile.MatchString(name)) {
			continue
		}
		if words[name] || s.builtIn && hasSpelledPrefix(words, name) {
			names = append(names, name)
		}
	}
	return names
}

func identifiers(text string) map[string]bool {
	words := map[string]bool{}
	for _, word := range identifier.FindAllString(text, -1) {
		words[word] = true
	}
	return words
}

// hasSpelledPrefix finds names built from a stem, as DIB_REPOREF_nova is.
func hasSpelledPrefix(words map[string]bool, name string) bool {
	for i, letter := range name {
		if letter == '_' && i > 0 && words[name[:i+1]] {
			return true
		}
	}
	return false
}

// seesCredential reports whether a variable that the step counts holds a secret.
func (s *subject) seesCredential() bool { return s.holdCredential(s.countedVariables()) }

func (s *subject) holdCredential(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return secret.IsName(name) && s.env[name] != "" || hasUserInfo(s.env[name])
	})
}

func hasUserInfo(text string) bool { return userInfo.MatchString(text) }
