package ingottool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/ingot/ingot/builder/internal/base/container"
	"github.com/ingot/ingot/internal/read/osrelease"
)

const containerVariable = "DIB_CONTAINER_IMAGE"

// containerBase is the name of a container image.
type containerBase string

func findContainer() (baseSource, error) {
	if name := strings.TrimSpace(os.Getenv(containerVariable)); name != "" {
		return containerBase(name), nil
	}
	return nil, nil
}

func (c containerBase) resolve(ctx context.Context) (*container.Image, error) {
	return container.Resolve(ctx, container.Request{
		Image: string(c), Arch: os.Getenv("INGOT_ARCH"), CacheDir: os.Getenv("DIB_IMAGE_CACHE"),
		ScratchDir: scratchDir(), Offline: offline(), Progress: progress,
	})
}

func (c containerBase) key(ctx context.Context) (string, error) {
	image, err := c.resolve(ctx)
	if err != nil {
		return "", err
	}
	image.Close()
	return image.Digest, noteBase(image.Digest)
}

func (c containerBase) unpack(ctx context.Context, dir string) error {
	image, err := c.resolve(ctx)
	if err != nil {
		return err
	}
	defer image.Close()
	if err := noteBase(image.Digest); err != nil {
		return err
	}
	fmt.Println("Unpacking container image", image.Digest)
	if err := image.Unpack(ctx, dir); err != nil {
		return err
	}
	// With any of these, systemd and packages would take the machine for a container.
	return remove([]string{"/.dockerenv", "/run/.containerenv", "/run/systemd/container"})
}

// describeContainer is "describe-container KEY...": it prints a line for each
// key, with its value in the os-release of the image that is to be unpacked.
func describeContainer(keys []string) error {
	name := strings.TrimSpace(os.Getenv(containerVariable))
	if name == "" {
		return errors.New(containerVariable + " is not set")
	}
	image, err := containerBase(name).resolve(context.Background())
	if err != nil {
		return err
	}
	defer image.Close()
	content, err := image.OSRelease(context.Background())
	if err != nil {
		return err
	}
	for _, key := range keys {
		fmt.Println(osReleaseValue(content, key))
	}
	return nil
}

// identifier has the characters that os-release allows in names and
// versions. Hooks put these values in paths, so any other value counts as unset.
var identifier = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9 ._-]*$`)

func osReleaseValue(content []byte, key string) string {
	return strings.ToLower(identifier.FindString(osrelease.Parse(content)[key]))
}
