package network

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/fetch/asimage"
)

// git pins down a clone or a fetch by the repository's refs, as ls-remote lists them.
type git struct{}

const dnsPort = 53

var (
	gitHelper = regexp.MustCompile(`^git-remote-https?$`)
	gitReads  = []string{"clone", "fetch", "pull", "ls-remote"}
	// moreRefs finds a fetch of refs such as Gerrit's changes or GitHub's pull requests.
	moreRefs = regexp.MustCompile(`refs/|pull/|merge-requests/|^--mirror$|^ls-remote$`)
)

func (git) claim(step *Step, connection chroot.Connection) ([]request, bool) {
	command := connection.Command
	address := command[len(command)-1]
	switch name := path.Base(command[0]); {
	case gitHelper.MatchString(name):
		// Between the helper and the user's command stands "git remote-http".
		command = program(connection.Parent)
		if len(command) > 1 && strings.HasPrefix(command[1], "remote-") {
			command = program(connection.Grandparent)
		}
	case name == "git" && connection.Port == dnsPort:
		// It looks up the host's own name for its logs. A server would get a connection too.
		return nil, true
	case name == "git":
		i := slices.IndexFunc(command, func(word string) bool { return strings.HasPrefix(word, "git://") })
		if i < 0 {
			return nil, false
		}
		address = command[i]
	default:
		return nil, false
	}
	if !slices.ContainsFunc(command, func(word string) bool { return slices.Contains(gitReads, word) }) || slices.Contains(command, "push") {
		return nil, false
	}
	r := newWebRequest(step, address)
	r.Probe, r.Branch, r.HiddenRefs = gitProbe, onlyBranch(command), slices.ContainsFunc(command, moreRefs.MatchString)
	r.Access.Insecure = step.Env["GIT_SSL_NO_VERIFY"] != "" ||
		slices.ContainsFunc(command, func(word string) bool { return strings.EqualFold(word, "http.sslVerify=false") })
	return []request{r}, true
}

// onlyBranch returns the one branch or tag that a clone takes, if it takes only one.
func onlyBranch(command []string) string {
	single := slices.ContainsFunc(command, func(word string) bool { return word == "--single-branch" || strings.HasPrefix(word, "--depth") })
	if !single || !slices.Contains(command, "clone") || slices.Contains(command, "--no-single-branch") {
		return ""
	}
	for i, word := range command {
		switch {
		case (word == "-b" || word == "--branch") && i+1 < len(command):
			return command[i+1]
		case strings.HasPrefix(word, "--branch="):
			return strings.TrimPrefix(word, "--branch=")
		case strings.HasPrefix(word, "-b"), strings.HasPrefix(word, "--br"), len(word) > 2 && word[0] == '-' && word[1] != '-', strings.HasPrefix(word, "--revision"):
			return "" // It may name one in a way that is not read here.
		}
	}
	return "HEAD"
}

func (git) configured(step *Step, url string) asimage.Access { return web{}.configured(step, url) }

func (git) digest(ctx context.Context, client *asimage.Client, r request) (digest string, err error) {
	read := func(refs io.Reader) error {
		digest, err = refsDigest(refs, r.question)
		return err
	}
	if strings.HasPrefix(r.URL, "git://") {
		err = askDaemon(ctx, r.URL, read)
	} else {
		client.Header = map[string]string{"User-Agent": "git/2", "Pragma": "no-cache"}
		err = client.Read(ctx, strings.TrimSuffix(r.URL, "/")+"/info/refs?service=git-upload-pack", read)
	}
	return digest, err
}

func askDaemon(ctx context.Context, address string, read func(io.Reader) error) error {
	const defaultPort, patience = "9418", 30 * time.Second
	target, err := url.Parse(address)
	if err != nil {
		return err
	}
	dialer := net.Dialer{Timeout: patience}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), defaultPort)))
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	// The flush after the greeting wants nothing, so the daemon hangs up after its list.
	greeting := "git-upload-pack " + target.Path + "\x00host=" + target.Host + "\x00"
	if _, err := fmt.Fprintf(conn, "%04x%s0000", len(greeting)+4, greeting); err != nil {
		return err
	}
	return read(conn)
}

// refLine fits the list of a plain web server, and that of git's own protocol,
// where it has its length before it and the first one has capabilities after it.
var refLine = regexp.MustCompile(`([0-9a-f]{40})[ \t](HEAD|refs/[^\x00\s]+)(?:\x00.*(symref=\S+))?`)

func refsDigest(list io.Reader, q question) (string, error) {
	var all, chosen []string
	lines := bufio.NewScanner(list)
	for lines.Scan() {
		match := refLine.FindStringSubmatch(lines.Text())
		if match == nil {
			continue
		}
		ref, entry := strings.TrimSuffix(match[2], "^{}"), strings.Join(match[1:], " ")
		isTag := strings.HasPrefix(ref, "refs/tags/")
		if q.HiddenRefs || ref == "HEAD" || isTag || strings.HasPrefix(ref, "refs/heads/") {
			all = append(all, entry)
		}
		if slices.Contains([]string{q.Branch, "refs/heads/" + q.Branch, "refs/tags/" + q.Branch}, ref) {
			chosen = append(chosen, entry)
		}
	}
	if err := lines.Err(); err != nil || all == nil {
		return "", cmp.Or(err, errors.New("the answer lists no refs"))
	}
	// A tag that is published later leaves a clone of another tag as it was.
	if chosen != nil {
		ofBranch := !strings.Contains(chosen[0], " refs/tags/")
		all = slices.DeleteFunc(all, func(entry string) bool {
			sameCommit := slices.ContainsFunc(chosen, func(c string) bool { return c[:40] == entry[:40] })
			return !slices.Contains(chosen, entry) && (!strings.Contains(entry, " refs/tags/") || !ofBranch && !sameCommit)
		})
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(all, "\n")))), nil
}
