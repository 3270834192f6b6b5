package ociregistry

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"

	"github.com/containers/image/v5/docker/reference"
	"github.com/containers/image/v5/pkg/docker/config"
	"github.com/containers/image/v5/types"
	"golang.org/x/sys/unix"
)

// Settings points containers/image at the caller's settings. It finds
// those under HOME and XDG_RUNTIME_DIR itself, but leaves two variables to
// its users, and without XDG_RUNTIME_DIR goes by the uid, which the sandbox
// has made 0.
func Settings(image reference.Named) *types.SystemContext {
	sys := &types.SystemContext{
		AuthFilePath:             os.Getenv("REGISTRY_AUTH_FILE"),
		SystemRegistriesConfPath: os.Getenv("CONTAINERS_REGISTRIES_CONF"),
		DockerRegistryUserAgent:  "ingot",
	}
	if sys.AuthFilePath == "" && !readable(os.Getenv("XDG_RUNTIME_DIR")) {
		uidMap, _ := os.ReadFile("/proc/self/uid_map")
		sys.AuthFilePath = chooseAuthFile(*sys, image, authFiles(callerUID(string(uidMap), os.Getuid())))
	}
	return sys
}

// OwnSettings is Settings for a registry that the user writes to. As with
// Docker, one on loopback needs no TLS.
func OwnSettings(image reference.Named) *types.SystemContext {
	sys := Settings(image)
	if host := (&url.URL{Host: reference.Domain(image)}).Hostname(); host == "localhost" || net.ParseIP(host).IsLoopback() {
		sys.DockerInsecureSkipTLSVerify = types.OptionalBoolTrue
	}
	return sys
}

func readable(path string) bool { return unix.Access(path, unix.R_OK) == nil }

// callerUID returns what uid is outside this user namespace.
func callerUID(uidMap string, uid int) int {
	var inside, outside int
	if _, err := fmt.Sscan(uidMap, &inside, &outside); err == nil && inside == uid {
		return outside
	}
	return uid
}

// authFiles lists where podman, skopeo and docker keep a user's logins.
func authFiles(uid int) []string {
	home := os.Getenv("HOME")
	return []string{
		fmt.Sprintf("/run/user/%d/containers/auth.json", uid),
		fmt.Sprintf("/run/containers/%d/auth.json", uid),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config"), "containers/auth.json"),
		filepath.Join(cmp.Or(os.Getenv("DOCKER_CONFIG"), home+"/.docker"), "config.json"),
	}
}

// chooseAuthFile takes the first file with a login for the image, or else the
// first there is, which may have one for a mirror.
func chooseAuthFile(sys types.SystemContext, image reference.Named, files []string) string {
	var first string
	for _, file := range files {
		if !readable(file) {
			continue
		}
		sys.AuthFilePath, first = file, cmp.Or(first, file)
		// The pull will report a damaged file.
		if login, err := config.GetCredentialsForRef(&sys, image); err != nil || login != (types.DockerAuthConfig{}) {
			return file
		}
	}
	return cmp.Or(first, "/nonexistent/auth.json")
}
