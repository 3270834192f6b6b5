package ingottool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/base/cloudimage"
	"github.com/ingot/ingot/internal/fetch/download"
)

// baseSource is where the first files of an image come from.
type baseSource interface {
	// key is a digest of all that unpack would write.
	key(ctx context.Context) (string, error)
	unpack(ctx context.Context, dir string) error
}

// baseCommand makes the subcommand "NAME [--print-key]" for a kind of base.
// find returns nil if the build's base is of another kind.
func baseCommand(find func() (baseSource, error)) func(args []string) error {
	return func(args []string) error {
		printKey := slices.Equal(args, []string{"--print-key"})
		if len(args) > 0 && !printKey {
			return errors.New("the only option is --print-key")
		}
		root, err := required("TMP_MOUNT_PATH")
		if err != nil {
			return err
		}
		source, err := find()
		switch {
		case err != nil:
			return err
		case source == nil && printKey:
			fmt.Println("unused")
			return nil
		case source == nil:
			return nil
		case !printKey:
			return source.unpack(context.Background(), root)
		}
		key, err := source.key(context.Background())
		if err == nil {
			fmt.Println(key)
		}
		return err
	}
}

// progress goes to standard error, so that standard output holds only answers.
func progress(name string) func(done, total int64) { return download.ProgressLines(os.Stderr, name) }

func offline() bool { return os.Getenv("DIB_OFFLINE") != "" }

// scratchDir is in the work area, which goes with the build.
func scratchDir() string { return os.Getenv("TMP_IMAGE_DIR") }

type cloudBase cloudimage.Request

func findCloudImage() (baseSource, error) {
	if os.Getenv(containerVariable) != "" {
		if os.Getenv("DIB_LOCAL_IMAGE") != "" {
			return nil, errors.New("DIB_LOCAL_IMAGE and " + containerVariable + " each name a base; unset one")
		}
		return nil, nil
	}
	base := cloudBase{
		Location: os.Getenv("DIB_LOCAL_IMAGE"), Digest: os.Getenv("DIB_CLOUD_IMAGE_DIGEST"),
		CacheDir: os.Getenv("DIB_IMAGE_CACHE"), Offline: offline(), Progress: progress,
	}
	if base.Location != "" {
		return base, nil
	}
	base.Location, base.Name = os.Getenv("DIB_CLOUD_IMAGES"), os.Getenv("BASE_IMAGE_FILE")
	base.Sums, base.Keyring = strings.Fields(os.Getenv("DIB_CLOUD_IMAGE_SUMS")), os.Getenv("DIB_CLOUD_IMAGE_KEYRING")
	for source := range strings.FieldsSeq(os.Getenv("INGOT_CLOUD_IMAGE_SOURCES")) {
		location, name, _ := strings.Cut(source, "#")
		base.Alternatives = append(base.Alternatives, cloudimage.Source{Location: location, Name: name})
	}
	if base.Location == "" || base.Name == "" {
		return nil, errors.New("this distribution publishes no image to all; set DIB_LOCAL_IMAGE, " +
			containerVariable + ", or both DIB_CLOUD_IMAGES and BASE_IMAGE_FILE")
	}
	if base.Keyring != "" && len(base.Sums) == 0 {
		return nil, errors.New("DIB_CLOUD_IMAGE_KEYRING has nothing to check; name the signed list in DIB_CLOUD_IMAGE_SUMS")
	}
	return base, nil
}

func (c cloudBase) key(ctx context.Context) (string, error) {
	digest, err := cloudimage.Identify(ctx, cloudimage.Request(c))
	if err != nil {
		return "", c.advise(err)
	}
	return digest, noteBase(digest)
}

func (c cloudBase) unpack(ctx context.Context, dir string) error {
	// The step is stored under the digest that key has noted.
	c.Identified, c.Warn = notedBase(), warn
	image, err := cloudimage.Fetch(ctx, cloudimage.Request(c))
	if err != nil {
		return c.advise(err)
	}
	if err := noteBaseFile(image.Path, image.Digest); err != nil {
		return err
	}
	fmt.Println("Unpacking", image.Name, image.Digest)
	return extract(image.Path, dir)
}

// advise names the variable that mends a failure.
func (c cloudBase) advise(err error) error {
	_, lacksSum := errors.AsType[*cloudimage.SumsError](err)
	switch {
	case errors.Is(err, cloudimage.ErrSignature):
		return fmt.Errorf("%w; name the signer's key in DIB_CLOUD_IMAGE_KEYRING, or a sum that you trust in DIB_CLOUD_IMAGE_DIGEST", err)
	case lacksSum:
		return fmt.Errorf("%w; check DIB_RELEASE, or name the list of sums in DIB_CLOUD_IMAGE_SUMS or the image's sum in DIB_CLOUD_IMAGE_DIGEST. "+
			"DIB_CLOUD_IMAGE_SUMS='' builds from the unchecked image, and %s=docker://HOST/NAME from a container image", err, containerVariable)
	case c.Name == "" && errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("%w; check DIB_LOCAL_IMAGE", err)
	case errors.Is(err, cloudimage.ErrNoMatch) || errors.Is(err, download.ErrNotFound):
		return fmt.Errorf("%w; check DIB_RELEASE, DIB_CLOUD_IMAGES and BASE_IMAGE_FILE", err)
	}
	return err
}

func extract(image, dir string) error {
	return cloudimage.Extract(image, dir, cloudimage.Options{ScratchDir: scratchDir(), Warn: warn})
}

// warn prints one line, which is how the builder knows a warning.
func warn(message string) { fmt.Println("Ingot warning:", strings.ReplaceAll(message, "\n", "; ")) }

// extractImage is "extract-image FILE TAR URL CACHED", as other distributions'
// elements call it. No tarball is made, so the first two go unused.
func extractImage(args []string) error {
	if len(args) != 4 {
		return errors.New("usage: extract-image FILE TAR URL CACHED")
	}
	root, err := required("TMP_MOUNT_PATH")
	if err != nil {
		return err
	}
	location, cached := args[2], args[3]
	if os.Getenv("DIB_LOCAL_IMAGE") == "" && location != cached {
		request := download.Request{URL: location, Dest: cached, Offline: offline(), Progress: progress(args[0])}
		if _, err := download.Fetch(context.Background(), request); err != nil {
			return err
		}
	}
	if err := noteBaseFile(cached, ""); err != nil {
		return err
	}
	return extract(cached, root)
}
