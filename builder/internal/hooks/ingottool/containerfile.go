package ingottool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/builder/internal/base/engine"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/text/textfile"
)

// engineBase is an image that a container engine builds or holds.
type engineBase engine.Request

// findContainerfile needs no engine for a file that only names an image.
func findContainerfile() (baseSource, error) {
	if os.Getenv(containerVariable) != "" {
		return nil, nil
	}
	text, err := readContainerfile()
	if err != nil {
		return nil, err
	}
	program, err := findEngine("podman", "buildah", "docker")
	if err != nil {
		if image := onlyFrom(text); image != "" {
			return containerBase(image), nil
		}
		return nil, err
	}
	dir, err := filepath.Abs(cmp.Or(os.Getenv("DIB_CONTAINER_CONTEXT"), os.Getenv("DIB_IMAGE_CACHE")+"/containerfile"))
	network := cmp.Or(os.Getenv("DIB_CONTAINERFILE_NETWORK_DRIVER"), "host")
	return engineBase{
		Program: program, Containerfile: text, Context: dir,
		BuildOptions: append([]string{"--network", network}, strings.Fields(os.Getenv("DIB_CONTAINERFILE_BUILDOPTS"))...),
	}, err
}

func readContainerfile() ([]byte, error) {
	if path := os.Getenv("DIB_CONTAINERFILE_DOCKERFILE"); path != "" {
		text, err := textfile.Read(path)
		if err != nil {
			return nil, fmt.Errorf("DIB_CONTAINERFILE_DOCKERFILE: %w", err)
		}
		return text, nil
	}
	name := "containerfiles/" + cmp.Or(os.Getenv("DIB_RELEASE"), "$DIB_RELEASE")
	files, err := buildFiles(name)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no element has %s; add that file, or set DIB_CONTAINERFILE_DOCKERFILE", name)
	}
	fmt.Fprintln(os.Stderr, "Using", files[0].path())
	return textfile.Clean(files[0].data), nil
}

// onlyFrom returns the image of a Containerfile that has no other instruction.
func onlyFrom(text []byte) string {
	if lines := textfile.Lines(text); len(lines) == 1 {
		if words := strings.Fields(lines[0].Text); len(words) == 2 && strings.EqualFold(words[0], "FROM") {
			return words[1]
		}
	}
	return ""
}

// findDockerImage asks an engine first, since the image may be in no registry.
func findDockerImage() (baseSource, error) {
	if os.Getenv(containerVariable) != "" {
		return nil, nil
	}
	image := os.Getenv("DIB_DOCKER_IMAGE")
	if image == "" {
		image = os.Getenv("DISTRO_NAME") + ":" + os.Getenv("DIB_RELEASE")
	}
	if strings.HasPrefix(image, ":") || strings.HasSuffix(image, ":") || strings.HasPrefix(image, "-") {
		return nil, fmt.Errorf("%q names no image; set DIB_DOCKER_IMAGE, or DISTRO_NAME and DIB_RELEASE", image)
	}
	program, err := findEngine("docker", "podman", "buildah")
	if err != nil && os.Getenv(runtimeVariable) == "" {
		return containerBase(image), nil
	}
	return engineBase{Program: program, Image: image}, err
}

const runtimeVariable = "DIB_CONTAINERFILE_RUNTIME"

func findEngine(candidates ...string) (string, error) {
	if chosen := os.Getenv(runtimeVariable); chosen != "" {
		path, err := exec.LookPath(chosen)
		if err != nil {
			return "", fmt.Errorf("%s: %w", runtimeVariable, err)
		}
		return path, nil
	}
	for _, name := range candidates {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("building a Containerfile needs podman, buildah or docker; fix: sudo apt-get install podman")
}

func (engineBase) key(context.Context) (string, error) {
	return "", errors.New("only the engine knows what its image depends on")
}

func (e engineBase) unpack(ctx context.Context, dir string) error {
	e.Arch = os.Getenv("INGOT_ARCH")
	e.AsRoot = isSet("DIB_CONTAINERFILE_RUNTIME_ROOT") || isSet("DIB_CONTAINERFILE_PODMAN_ROOT")
	if err := e.prepareContext(); err != nil {
		return fmt.Errorf("DIB_CONTAINER_CONTEXT: %w", err)
	}
	archive, err := os.CreateTemp(scratchDir(), "engine-image-")
	if err != nil {
		return err
	}
	defer os.Remove(archive.Name())
	if err := errors.Join(engine.Export(engine.Request(e), os.Stdout, archive), archive.Close()); err != nil {
		return err
	}
	return containerBase("docker-archive:"+archive.Name()).unpack(ctx, dir)
}

// prepareContext copies a folder that only the sandbox sees to where the engine does.
func (e *engineBase) prepareContext() error {
	if e.Context == "" {
		return nil
	}
	if err := os.MkdirAll(e.Context, 0o755); err != nil || !strings.HasPrefix(e.Context, chroot.Dir+"/") {
		return err
	}
	shared, err := os.Readlink(engine.Dir)
	if err != nil {
		return err
	}
	source := os.DirFS(e.Context)
	e.Context = filepath.Join(shared, "context")
	return os.CopyFS(e.Context, source)
}

func isSet(variable string) bool { return cmp.Or(os.Getenv(variable), "0") != "0" }
