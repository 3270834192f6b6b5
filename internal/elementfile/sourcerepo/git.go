package sourcerepo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// git runs git on one repository.
type git struct {
	ctx context.Context
	// dir is the repository's .git folder, or empty to make one.
	dir  string
	repo Repository
	// plain shuts out the caller's configuration, which must not shape the
	// image but does hold the proxies and credentials that fetching needs.
	plain bool
}

// redirecting are set when the build itself runs from a git hook.
var redirecting = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
}

func (g git) run(args ...string) (string, error) {
	// Reflogs would record the build's host, user and time.
	options := []string{"-c", "core.logAllRefUpdates=false", "-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false"}
	if g.dir != "" {
		options = append(options, "--git-dir", g.dir)
	}
	cmd := exec.CommandContext(g.ctx, "git", append(options, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(redirecting, name)
	})
	cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
	if g.plain {
		cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0")
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("git is not installed on this host: install the git package")
	}
	if err != nil {
		return "", fmt.Errorf("git: %s", cmp.Or(g.redact(stderr.String()), err.Error()))
	}
	return strings.TrimSpace(string(out)), nil
}

// redact covers what git leaves in: queries, and a token given as the user.
func (g git) redact(message string) string {
	message = strings.ReplaceAll(strings.TrimSpace(message), g.repo.Location, g.repo.PublicLocation())
	if u, err := url.Parse(g.repo.Location); err == nil && g.repo.Location != g.repo.PublicLocation() {
		if u.User != nil {
			for _, user := range []string{u.User.String(), u.User.Username()} {
				message = strings.ReplaceAll(message, "//"+user+"@", "//")
			}
		}
		message = strings.ReplaceAll(message, "?"+u.RawQuery, "")
	}
	return message
}

// commit returns the commit of the first name that has one, or "".
func (g git) commit(names ...string) string {
	for _, name := range names {
		if id, err := g.run("rev-parse", "--quiet", "--verify", name+"^{commit}"); err == nil {
			return id
		}
	}
	return ""
}
