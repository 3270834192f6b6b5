package network

import (
	"context"
	"io/fs"
	"regexp"
	"strings"

	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/fetch/aptrepo"
	"github.com/ingot/ingot/internal/fetch/asimage"
)

// apt pins down its downloads by the index of each of the image's sources.
type apt struct{}

const aptMethods = "/usr/lib/apt/methods/"

// ownSources finds an apt that was not asked for packages of the image's sources.
var ownSources = regexp.MustCompile(`(?i)apt-helper|dir::etc|rootdir|--with-source|\bchangelog\b`)

func (apt) claim(step *Step, connection chroot.Connection) (requests []request, claimed bool) {
	if !strings.HasPrefix(connection.Command[0], aptMethods) || ownSources.MatchString(strings.Join(connection.Parent, " ")) {
		return nil, false
	}
	for _, source := range aptrepo.Sources(step.Image) {
		requests = append(requests, request{question: question{Probe: aptProbe, Local: source.Lists}, URL: source.Folder, Access: source.Access})
	}
	return requests, requests != nil
}

func (apt) configured(step *Step, url string) asimage.Access {
	return aptrepo.AccessTo(step.Image, url)
}

func (apt) digest(ctx context.Context, client *asimage.Client, r request) (string, error) {
	release, err := aptrepo.FetchRelease(ctx, client, r.URL)
	if err != nil {
		return "", err
	}
	return release.Digest, nil
}

// keptDigest is that of the index in the image, or empty.
func keptDigest(image fs.FS, lists string) string {
	if release := aptrepo.KeptRelease(image, lists); release != nil {
		return release.Digest
	}
	return ""
}

// UpdateLists is the command that brings the image's lists up to date. It
// leaves those of former sources, as a build without the cache would have.
var UpdateLists = []string{"apt-get", "update", "--quiet", "-o", "APT::Get::List-Cleanup=false"}

// FetchedNote is the file by which the dpkg element skips an update just after the bootstrap.
const FetchedNote = "/var/lib/apt/lists/ingot-fetched"

// Behind reports whether replayed steps have left the image with older package
// lists than they would fetch today. No step may run with those.
func (s *Session) Behind(image fs.FS) bool {
	for lists, now := range s.apt.newer {
		if kept := keptDigest(image, lists); kept == "" || kept == now {
			delete(s.apt.newer, lists)
		}
	}
	return len(s.apt.newer) > 0
}

// CaughtUp notes that UpdateLists has succeeded.
func (s *Session) CaughtUp() { clear(s.apt.newer) }
