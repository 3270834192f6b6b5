package worker

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/hooks"
	"github.com/ingot/ingot/builder/internal/workdir"
)

// mirrorTrouble is how apt, debootstrap, dnf and ingot-tool say that a download failed.
var mirrorTrouble = regexp.MustCompile(`^E: (Failed to fetch|Unable to fetch some|Failed getting release file|Couldn't download packages)|` +
	`Failed to download (metadata|packages)|Error downloading packages|^check-mirror: `)

var (
	// distrust is how apt, curl, git, dnf, pip and Go refuse a certificate.
	distrust = regexp.MustCompile(`(?i)certificate (verify|verification) failed|SSL certificate problem|certificate signed by unknown|certificate is NOT trusted`)
	// noDevice is how mount, losetup, kpartx and qemu-nbd fail without one.
	noDevice = regexp.MustCompile(`(?i)^losetup: |loop device|/dev/(loop|nbd|mapper/control)|^mount: .*mount failed: (Operation not permitted|No such file)`)
)

// advice names the causes behind many an obscure failure, with the option to change.
func (b *build) advice(err error) string {
	if err == nil {
		return ""
	}
	var lines []string
	for _, area := range b.areas {
		if full := area.Full(); full != "" && !slices.Contains(lines, full) {
			lines = append(lines, full)
		}
	}
	// The builder's own errors name these two themselves.
	if failure, hookFailed := errors.AsType[*hooks.Failure](err); hookFailed {
		if cache := b.plan.Cache.Dir; workdir.IsFull(cache) {
			lines = append(lines, fmt.Sprintf("the cache %s is full; free space there or choose another folder with --image-cache", cache))
		}
		if folder, _ := filepath.Abs(filepath.Dir(b.plan.Name)); workdir.IsFull(folder) {
			lines = append(lines, fmt.Sprintf("the output folder %s is full; free space there or choose another with -o", folder))
		}
		if slices.ContainsFunc(failure.LastLines, mirrorTrouble.MatchString) {
			lines = append(lines, "a package repository did not deliver; build again later, check http_proxy, or choose another mirror with DIB_DISTRIBUTION_MIRROR")
		}
		if slices.ContainsFunc(failure.LastLines, distrust.MatchString) {
			lines = append(lines, "a server's certificate was not trusted; name its CA's file in SSL_CERT_FILE (see docs/company-networks.md)")
		}
		if slices.ContainsFunc(failure.LastLines, noDevice.MatchString) {
			lines = append(lines, `a build has no loop devices and mounts no disk filesystem; see "Loop devices" in docs/troubleshooting.md`)
		}
		if !hooks.BreaksAt(b.plan.Env, hooks.AfterError) {
			lines = append(lines, "to get a shell where it failed, and try it again from there, build with break=after-error")
		}
	}
	return strings.Join(lines, "\n")
}
