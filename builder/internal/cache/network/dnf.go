package network

import (
	"context"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/fetch/asimage"
	"github.com/ingot/ingot/internal/fetch/dnfrepo"
	"github.com/ingot/ingot/internal/host/arch"
	"github.com/ingot/ingot/internal/text/textfile"
)

// dnf pins down its downloads by the repomd.xml of each repository that it loads.
type dnf struct{}

var (
	dnfPrograms = regexp.MustCompile(`^(dnf([45]|-3)?|yum|microdnf)$`)
	// ownRepos finds a dnf that reads other repositories than the image's files name.
	ownRepos = regexp.MustCompile(`^(--installroot|--repofrompath|--config|--forcearch|-c|copr$)|` +
		`^(--setopt=)?(\S*\.)?(baseurl|metalink|mirrorlist|reposdir|varsdir|enabled)=`)
	// repoOption is one that chooses repositories or their release, with its value if that is attached.
	repoOption = regexp.MustCompile(`^--(enable-?repo|disable-?repo|repo|repoid|releasever)(?:=(.*))?$`)
	namesDnf   = regexp.MustCompile(`\b(dnf5?|yum|YUM|microdnf|install-packages)\b`)
)

func (dnf) claim(step *Step, connection chroot.Connection) (requests []request, claimed bool) {
	words := connection.Command[1:]
	if !step.InImage || !dnfPrograms.MatchString(path.Base(connection.Command[0])) || slices.ContainsFunc(words, ownRepos.MatchString) {
		return nil, false
	}
	var release string
	var switches [][2]string
	for i, word := range words {
		if match := repoOption.FindStringSubmatch(word); match != nil {
			if match[2] == "" && i+1 < len(words) {
				match[2] = words[i+1]
			}
			if match[1] == "releasever" {
				release = match[2]
			} else {
				switches = append(switches, [2]string{match[1], match[2]})
			}
		} else if start := strings.Index(word, "http"); start >= 0 && isWebURL(word[start:]) {
			requests = append(requests, newWebRequest(step, word[start:]))
		}
	}
	for _, repo := range imageRepos(step, release) {
		if isLoaded(repo, switches) {
			requests = append(requests, request{question: question{Probe: dnfProbe, Local: repo.ID}, URL: repo.URL, Access: repo.Access})
		}
	}
	return requests, requests != nil
}

// isLoaded applies options such as --enablerepo, in their order.
func isLoaded(repo dnfrepo.Repo, switches [][2]string) bool {
	loaded := repo.Enabled && !slices.ContainsFunc(switches, func(s [2]string) bool { return strings.HasPrefix(s[0], "repo") })
	for _, s := range switches {
		for _, pattern := range textfile.Items(s[1]) {
			if matched, _ := path.Match(pattern, repo.ID); matched {
				loaded = !strings.HasPrefix(s[0], "disable")
			}
		}
	}
	return loaded
}

func imageRepos(step *Step, release string) []dnfrepo.Repo {
	return dnfrepo.Repos(step.Image, arch.Of(step.Env["INGOT_ARCH"]).Kernel, release)
}

func (dnf) configured(step *Step, url string) asimage.Access {
	for _, repo := range imageRepos(step, "") {
		if repo.URL == url {
			return repo.Access
		}
	}
	return asimage.Access{}
}

func (dnf) digest(ctx context.Context, client *asimage.Client, r request) (string, error) {
	index, err := dnfrepo.FetchIndex(ctx, client, r.URL)
	if err != nil {
		return "", err
	}
	return index.Digest, nil
}

// dnfAgrees reports whether dnf's cache, if it has the repository, has this
// state of it. It does not if dnf went to a mirror that lags, or read the
// repository's address otherwise than the probe did.
func dnfAgrees(image fs.FS, id, digest string) bool {
	var kept []string
	for _, cache := range []string{"/tmp/yum", "/var/cache/dnf", "/var/cache/libdnf5"} {
		kept = append(kept, asimage.Glob(image, cache+"/"+id+"-"+strings.Repeat("[0-9a-f]", 16)+"/repodata/repomd.xml")...)
	}
	return kept == nil || slices.ContainsFunc(kept, func(path string) bool { return dnfrepo.Digest(asimage.File(image, path)) == digest })
}

// usesDnf reports whether a step may have read indexes from dnf's cache.
func usesDnf(step *Step) bool {
	return step.InImage && namesDnf.MatchString(step.Text) && asimage.Glob(step.Image, "/tmp/yum/*/repodata") != nil
}
