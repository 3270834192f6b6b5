// Package doctor finds what a host lacks for building and booting images.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/builder"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/host/hosttool"
	"github.com/ingot/ingot/internal/host/place"
	"github.com/ingot/ingot/internal/host/qemu"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// Finding is the outcome of one check.
type Finding struct {
	// Need is what the check is for.
	Need string `json:"need"`
	// Essential is set if no image can be built without it.
	Essential bool `json:"essential"`
	// Problem is empty if all is well. Otherwise it includes the fix.
	Problem string `json:"problem,omitempty"`
}

// Examine runs every check. program is the disk-image-create to try.
func Examine(ctx context.Context, program string) []Finding {
	other := "arm64"
	if runtime.GOARCH == other {
		other = "amd64"
	}
	_, noEmulator := chroot.FindEmulator(other)
	// In a virtualenv, pip may have put diskimage-builder's in its place.
	var warnings error
	cannotBuild := fmt.Errorf("%s is not Ingot's", program)
	if isIngot(program) {
		warnings, cannotBuild = tryBuild(ctx, program)
	}
	findings := []Finding{{Need: "build an image", Essential: true, Problem: describe(cannotBuild)}}
	add := func(need string, err error) { findings = append(findings, Finding{Need: need, Problem: describe(err)}) }
	if cannotBuild == nil {
		add("give hooks a whole sandbox", warnings)
	}
	add("be the "+builderName+" that scripts find", checkFirstOnPath(program))
	add("room for a build", checkRoom())
	add("bootstrap Debian", findTool("mmdebstrap", "mmdebstrap"))
	add("put the node agent in images", checkAgent())
	add("build for "+other, noEmulator)
	add("write vmdk and vdi, and boot images", findTool("qemu-img", "qemu-utils"))
	add("write squashfs", findTool("mksquashfs", "squashfs-tools"))
	add("clone source repositories", findTool("git", "git"))
	add("lint shell code", findTool("shellcheck", "shellcheck"))
	add("boot images", qemu.Check(runtime.GOARCH))
	add("boot images at full speed", checkKVM())
	return findings
}

func describe(err error) string {
	if err == nil {
		return ""
	}
	return strings.TrimSpace(err.Error())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func findTool(name, debianPackage string) error { return hosttool.Require(name, debianPackage, "this") }

// checkAgent asks the plan, which knows where the builder looks.
func checkAgent() error {
	options := builder.Options{Elements: []string{"debian-minimal", "ingot-agent"}, Env: []string{"HOME=" + os.TempDir()}}
	warnings, err := builder.WritePlan(io.Discard, options, "text")
	for _, warning := range warnings {
		if _, problem, found := strings.Cut(warning, "element ingot-agent: "); found {
			return errors.New(problem)
		}
	}
	return err
}

func checkKVM() error {
	switch err := qemu.CheckKVM(runtime.GOARCH); {
	case errors.Is(err, os.ErrPermission) && place.Current().Kind != place.Machine:
		return fmt.Errorf("%w; fix: add the device's group to the container (--group-add, or supplementalGroups in a pod)", err)
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("%w; fix: sudo usermod -aG kvm $USER, and log in again", err)
	case err != nil:
		return fmt.Errorf("%w, so a boot takes about a minute; fix: turn on (nested) virtualisation, or give the container --device /dev/kvm", err)
	}
	return nil
}

func checkRoom() error {
	// A Debian image's tree and disk, or its cached steps with room to spare.
	const wanted = 5 << 30
	var problems []error
	for _, folder := range []struct{ dir, option string }{
		{cmp.Or(os.Getenv("TMPDIR"), os.Getenv("TMP_DIR"), "/tmp"), "TMP_DIR"},
		{cmp.Or(os.Getenv("DIB_IMAGE_CACHE"), stepstore.DefaultImageCache(os.Getenv("HOME"))), "--image-cache"},
	} {
		var stat unix.Statfs_t
		if unix.Statfs(folder.dir, &stat) == nil && stat.Bavail*uint64(stat.Bsize) < wanted {
			problems = append(problems, fmt.Errorf("%s has %d MiB free, less than %d GiB; fix: make room, or choose another folder with %s",
				folder.dir, stat.Bavail*uint64(stat.Bsize)>>20, wanted>>30, folder.option))
		}
	}
	return errors.Join(problems...)
}
