package sourcerepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/ingot/ingot/internal/fetch/retry"
	"github.com/ingot/ingot/internal/host/filelock"
)

const allRefs = "*"

var (
	branchesAndTags = []string{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}
	// networkFault tells a failure worth retrying from a wrong address or password.
	networkFault = regexp.MustCompile(`(?i)timed out|reset by peer|early EOF|hung up|RPC failed|error: (5\d\d|429)|` +
		`could not resolve|failed to connect|connection refused|empty reply|too slow|gnutls|SSL_read`)
	defaultBranch = regexp.MustCompile(`(?m)^ref: (refs/heads/\S+)\tHEAD$`)
)

// Clone checks a git repository out at dest, which must be empty or absent,
// and returns the commit.
func (c Cache) Clone(ctx context.Context, r Repository, dest string) (commit string, err error) {
	m := mirror{git{ctx: ctx, dir: c.entry(r), repo: r}}
	unlock, err := m.open()
	if err != nil {
		return "", err
	}
	defer unlock()
	if c.Offline {
		commit = m.wanted()
	}
	if commit == "" {
		if commit, err = m.update(); err != nil {
			return "", err
		}
	}
	return commit, m.checkOut(commit, dest)
}

// mirror is the bare repository in the cache. Its location is given anew for
// each fetch and never stored, since it may hold credentials.
type mirror struct{ git }

// open makes the mirror if need be. It is the caller's until unlock.
func (m mirror) open() (unlock func(), err error) {
	if err := os.MkdirAll(m.dir, 0o755); err != nil {
		return nil, err
	}
	if unlock, err = filelock.TakeTurn(m.ctx, m.dir+".lock"); err != nil {
		return nil, err
	}
	if err = m.removeStaleLocks(); err == nil {
		_, err = m.run("init", "--quiet", "--bare", "--template=")
	}
	if err != nil {
		unlock()
		return nil, fmt.Errorf("open the cache %s: %w", m.dir, err)
	}
	return unlock, nil
}

// removeStaleLocks clears up after a git that was killed.
func (m mirror) removeStaleLocks() error {
	return filepath.WalkDir(m.dir, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".lock") {
			return os.Remove(path)
		}
		return err
	})
}

// singleRef is where a ref that is no branch or tag is kept, such as a review.
func (m mirror) singleRef() string {
	return "refs/ingot/" + shortHash(m.repo.Ref)
}

// onBranchOrTag returns the commit if the branches and tags lead to it.
func (m mirror) onBranchOrTag() string {
	switch ref := m.repo.Ref; ref {
	case "":
		return m.commit("refs/heads/master", "HEAD")
	case allRefs:
		return m.commit("HEAD")
	case "HEAD":
		return "" // It may be detached, and the mirror's own is not.
	default:
		return m.commit(ref, strings.TrimPrefix(ref, "origin/"))
	}
}

func (m mirror) wanted() string {
	return cmp.Or(m.onBranchOrTag(), m.commit(m.singleRef()))
}

func (m mirror) update() (commit string, err error) {
	if err := m.fetch(branchesAndTags...); err != nil {
		return "", err
	}
	if err := m.followDefaultBranch(); err != nil {
		return "", err
	}
	if commit = m.onBranchOrTag(); commit != "" {
		return commit, nil
	}
	ref := m.repo.Ref
	if ref == "" || ref == allRefs {
		ref = "HEAD"
	}
	if err = m.fetch("+" + ref + ":" + m.singleRef()); err == nil {
		if commit = m.commit(m.singleRef()); commit != "" {
			return commit, nil
		}
		err = errors.New("it is not a commit")
	}
	return "", fmt.Errorf("ref %s not found: %w", ref, err)
}

func (m mirror) fetch(refspecs ...string) error {
	_, err := m.remote(append([]string{"fetch", "--quiet", "--prune", "--update-shallow", m.repo.Location}, refspecs...)...)
	// FETCH_HEAD quotes the location.
	_ = os.Remove(filepath.Join(m.dir, "FETCH_HEAD"))
	return err
}

func (m mirror) followDefaultBranch() error {
	listing, err := m.remote("ls-remote", "--symref", m.repo.Location, "HEAD")
	if match := defaultBranch.FindStringSubmatch(listing); match != nil {
		_, err = m.run("symbolic-ref", "HEAD", match[1])
	}
	return err
}

func (m mirror) remote(args ...string) (out string, err error) {
	giveUpOnStall := []string{"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120"}
	err = retry.Policy{}.Do(m.ctx, func() error {
		if out, err = m.run(append(giveUpOnStall, args...)...); err != nil && networkFault.MatchString(err.Error()) {
			return retry.Passing(err)
		}
		return err
	})
	return out, err
}

// checkOut leaves the default branch reset to commit, and a branch fetch_REF,
// as diskimage-builder does.
func (m mirror) checkOut(commit, dest string) error {
	clone := git{ctx: m.ctx, repo: m.repo, plain: true}
	// With hard links, a chown in the image would reach the cache.
	if _, err := clone.run("clone", "--quiet", "--no-checkout", "--no-hardlinks", "--template=", m.dir, dest); err != nil {
		return err
	}
	clone.dir = filepath.Join(dest, ".git")
	copyRefs := []string{"fetch", "--quiet", "--update-head-ok", "--update-shallow", m.dir}
	if m.repo.Ref == allRefs {
		if _, err := clone.run(append(copyRefs, branchesAndTags...)...); err != nil {
			return err
		}
	}
	// A clone of a shallow mirror brings only what branches and tags lead to.
	if clone.commit(commit) == "" {
		if _, err := clone.run(append(copyRefs, m.singleRef())...); err != nil {
			return err
		}
	}
	// A ref such as * or v1~2 makes no branch name, and then needs no branch.
	_, _ = clone.run("branch", "fetch_"+cmp.Or(m.repo.Ref, "master"), commit)
	if _, err := clone.run("--work-tree", dest, "reset", "--quiet", "--hard", commit); err != nil {
		return err
	}
	if _, err := clone.run("config", "remote.origin.url", m.repo.PublicLocation()); err != nil {
		return err
	}
	// These hold the cache's path, and the inode numbers and times of this build.
	for _, name := range []string{"FETCH_HEAD", "index"} {
		if err := os.RemoveAll(filepath.Join(clone.dir, name)); err != nil {
			return err
		}
	}
	_, err := clone.run("--work-tree", dest, "read-tree", "HEAD")
	return errors.Join(err, touchAll(clone.dir))
}

// touchAll undoes git's copying of the mirror's times, by which the step cache
// would tell the first build's clone from the second's.
func touchAll(dir string) error {
	now := time.Now()
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		return cmp.Or(err, os.Chtimes(path, now, now))
	})
}
