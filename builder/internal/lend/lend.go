// Package lend gives hooks what they need of the host and must not keep: the
// CAs that it trusts, the names in its /etc/hosts, and the user's secret files.
//
// CAs and names go into the image's own files, where every client finds them,
// just before a hook runs, and come out as soon as it ends. So the cache, which
// looks between hooks, never sees them. Secret files are shown in the sandbox's
// /dev, which is no part of the image.
package lend

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/chroot"
)

// Paths as the image sees them. On the host, each is below [chroot.Dir].
const (
	privateDir = "/dev/.ingot"
	// CredentialsDir is where built-in elements keep the passwords of package
	// repositories. The image has only links to them.
	CredentialsDir = privateDir + "/credentials"
)

// Config is what lending needs of a build.
type Config struct {
	// Env is the caller's environment.
	Env     environ.Env
	Secrets []Secret
	// Run runs a command in the image.
	Run  func(args ...string) error
	Warn func(text string)
}

// Lender serves one build, inside its sandbox.
type Lender struct {
	Config
	// image is the tree without its mounts. A hook may have put the host's own
	// /etc/hosts there, which must not be written to.
	image rootfs.Root
	trust trust
	// names are the lines for the image's /etc/hosts.
	names   []byte
	watcher watcher
	// secretsRead are the secrets that any hook has opened so far.
	secretsRead []Secret
}

// Open reads the host's settings, and shows the secret files.
func Open(config Config) (*Lender, error) {
	hosts, _ := os.ReadFile(hostsFile) // A host without the file has no names to lend.
	l := &Lender{Config: config, trust: readTrust(config.Env), names: namesIn(hosts)}
	const view = chroot.Dir + "/lend"
	l.image = rootfs.Root(view + strings.TrimPrefix(workdir.Root, workdir.Build))
	if err := errors.Join(chroot.BindBare(workdir.Build, view), os.MkdirAll(chroot.Dir+CredentialsDir, 0o755)); err != nil {
		return nil, err
	}
	return l, errors.Join(l.trust.offer(), l.offerSecrets())
}

// Variables returns env as hooks in the image, or on the host, should have it.
func (l *Lender) Variables(env environ.Env, inImage bool) environ.Env {
	env = env.With(l.secretVariables(inImage))
	if inImage {
		l.trust.redirect(env, l.imageBundle())
	}
	return env
}

// During runs a hook. With network set, the image has the host's CAs and names
// meanwhile. It returns the secret file, if any, that the hook's result may
// depend on or hold.
func (l *Lender) During(network bool, run func()) (secretUsed string, err error) {
	var loans []*loan
	if network && l.image.Has("/etc") && l.image.Has("/usr/bin") {
		loans = append(l.trustLoans(), l.hostsLoans()...)
	}
	since, err := l.start(loans)
	if err == nil {
		run()
	}
	opened := l.watcher.drain()
	mayBeCopied := false
	for _, loan := range slices.Backward(loans) {
		mayBeCopied = mayBeCopied || loan.private && opened(loan.path)
		err = errors.Join(err, loan.takeBack(l.image))
	}
	for _, secret := range l.Secrets {
		if opened(secret.shownAt()) {
			secretUsed = secret.Name
			l.noteRead(secret)
		}
	}
	if err != nil || !mayBeCopied && len(l.secretsRead) == 0 {
		return secretUsed, err
	}
	return secretUsed, eachChangedFile(l.image, since, func(file changedFile) error {
		if held, found := l.secretIn(file.content); found {
			secretUsed = held.Name
		}
		return l.cleanCopy(file)
	})
}

// start makes the loans, and returns a time before any change of the hook's.
func (l *Lender) start(loans []*loan) (since int64, err error) {
	for _, loan := range loans {
		if err := loan.make(l.image); err != nil {
			return 0, err
		}
		if loan.private {
			l.watcher.watch(loan.path)
		}
	}
	for _, secret := range l.Secrets {
		l.watcher.watch(secret.shownAt())
	}
	return fileClock(), nil
}
