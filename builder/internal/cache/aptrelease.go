package cache

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"sync"
	"time"
)

// indexDigests asks each repository once in a build.
type indexDigests struct{ known *sync.Map }

// digest identifies the packages that a repository offers, and is empty if
// they cannot be learned.
func (d indexDigests) digest(folder string) string {
	fetch, _ := d.known.LoadOrStore(folder, sync.OnceValue(func() string {
		for _, name := range []string{"InRelease", "Release"} {
			if digest := fetchIndexDigest(folder + name); digest != "" {
				return digest
			}
		}
		return ""
	}))
	return fetch.(func() string)()
}

// listChecksum leaves out dates and signatures, which change several times a day.
var listChecksum = regexp.MustCompile(`^ [0-9a-f]{32,} +\d+ (\S*/)?(Packages|Sources)(\.\w+)?\s*$`)

// pinField changes which of the same packages apt prefers.
var pinField = regexp.MustCompile(`(?i)^(Origin|Label|Suite|Codename|Version|NotAutomatic|ButAutomaticUpgrades):`)

func fetchIndexDigest(url string) string {
	const timeout, maxSize = 20 * time.Second, 16 << 20
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return ""
	}
	// As apt asks, so that a proxy does not answer from an old copy.
	request.Header.Set("Cache-Control", "max-age=0")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	hash, found := sha256.New(), false
	lines := bufio.NewScanner(io.LimitReader(response.Body, maxSize))
	for response.StatusCode == http.StatusOK && lines.Scan() {
		if listChecksum.Match(lines.Bytes()) {
			hash.Write(lines.Bytes())
			found = true
		} else if pinField.Match(lines.Bytes()) {
			hash.Write(lines.Bytes())
		}
	}
	if !found || lines.Err() != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
