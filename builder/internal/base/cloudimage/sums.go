package cloudimage

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/ingot/ingot/internal/text/textfile"
)

var (
	gnuSum = regexp.MustCompile(`^([0-9a-fA-F]+)(?:\s+\*?(.+))?$`)
	bsdSum = regexp.MustCompile(`(?i)^SHA(?:2-)?(?:256|512) ?\((.+)\) ?= ?([0-9a-f]+)$`)

	algorithmByLength = map[int]string{64: "sha256:", 128: "sha512:"}
)

// publishedDigest returns an image's sum from the first list that has it. A
// list that is missing or empty is passed over, but one with a bad signature is not.
func (d directory) publishedDigest(ctx context.Context, image string) (string, error) {
	var failures []error
	for _, pattern := range d.req.Sums {
		lists, err := d.find(ctx, strings.ReplaceAll(pattern, "{file}", image))
		if err != nil {
			failures = append(failures, err)
		}
		for _, list := range lists {
			data, err := d.readList(ctx, list)
			if err != nil {
				failures = append(failures, err)
				continue
			}
			if data, err = d.trustedText(ctx, list, data); err != nil {
				return "", fmt.Errorf("%s in %s: %w", list, d, err)
			}
			if digest, found := findSum(data, image); found {
				return digest, nil
			}
			failures = append(failures, fmt.Errorf("%s in %s holds no SHA-256 or SHA-512 sum for %s", list, d, image))
		}
	}
	return "", errors.Join(failures...)
}

// findSum returns a file's digest from a list in the style of sha256sum or of BSD.
func findSum(data []byte, file string) (digest string, found bool) {
	lines := textfile.Lines(data)
	for _, line := range lines {
		var name, sum string
		if m := bsdSum.FindStringSubmatch(line.Text); m != nil {
			name, sum = m[1], m[2]
		} else if m := gnuSum.FindStringSubmatch(line.Text); m != nil {
			name, sum = m[2], m[1]
		}
		isForFile := path.Clean(name) == file || name == "" && len(lines) == 1
		if algorithm, ok := algorithmByLength[len(sum)]; ok && isForFile {
			return algorithm + strings.ToLower(sum), true
		}
	}
	return "", false
}
