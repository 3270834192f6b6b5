package aptrepo

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"

	"github.com/ingot/ingot/internal/fetch/asimage"
)

// Release is the index of a suite.
type Release struct {
	// Digest covers the package lists and Pins. It leaves out dates and
	// signatures, which change several times a day.
	Digest string
	// Pins is the fields that change which of the same packages apt prefers.
	Pins string
	// Files has the path of each package list, and whether it has any content.
	Files map[string]bool
}

var (
	listChecksum = regexp.MustCompile(`^ [0-9a-f]{32,} +(\d+) ((?:\S*/)?(?:Packages|Sources)(?:\.\w+)?)\s*$`)
	pinField     = regexp.MustCompile(`(?i)^(Origin|Label|Suite|Codename|Version|NotAutomatic|ButAutomaticUpgrades):`)
)

func parseRelease(content []byte) (*Release, error) {
	r, hash := &Release{Files: map[string]bool{}}, sha256.New()
	for line := range strings.Lines(string(content)) {
		if match := listChecksum.FindStringSubmatch(line); match != nil {
			r.Files[match[2]] = match[1] != "0"
		} else if pinField.MatchString(line) {
			r.Pins += line
		} else {
			continue
		}
		hash.Write([]byte(line))
	}
	if len(r.Files) == 0 {
		return nil, errors.New("its Release file names no package list")
	}
	r.Digest = fmt.Sprintf("%x", hash.Sum(nil))
	return r, nil
}

// OnRequestOnly reports whether apt upgrades nothing from the suite by itself,
// as with backports, but for what was installed from there.
func (r *Release) OnRequestOnly() bool {
	return strings.Contains(strings.ToLower(r.Pins), "notautomatic: yes")
}

var releaseNames = []string{"InRelease", "Release"}

// KeptRelease returns the index that the image last fetched, or nil. lists is [Source.Lists].
func KeptRelease(image fs.FS, lists string) *Release {
	for _, name := range releaseNames {
		if release, err := parseRelease(asimage.File(image, lists+name)); err == nil {
			return release
		}
	}
	return nil
}

// FetchRelease asks for a suite's index. Its signature is not checked.
func FetchRelease(ctx context.Context, client *asimage.Client, folder string) (*Release, error) {
	// As apt asks, so that a proxy does not answer from an old copy.
	client.Header = map[string]string{"Cache-Control": "max-age=0", "User-Agent": "Debian APT-HTTP/1.3"}
	var err error
	for _, name := range releaseNames {
		var content []byte
		if content, err = client.Bytes(ctx, folder+name); err == nil {
			return parseRelease(content)
		} else if !isMissing(err) {
			return nil, err
		}
	}
	// A flat repository may have nothing but its list.
	for _, suffix := range suffixes {
		hash := sha256.New()
		if client.Read(ctx, folder+"Packages"+suffix, func(body io.Reader) error { _, err := io.Copy(hash, body); return err }) == nil {
			return &Release{Digest: fmt.Sprintf("%x", hash.Sum(nil)), Files: map[string]bool{"Packages" + suffix: true}}, nil
		}
	}
	return nil, err
}
