// Package ingottool is the host side of the built-in elements. Their hooks are
// one-line scripts that call "ingot-tool SUBCOMMAND", so that they keep their
// place among other elements' hooks and see what environment.d exports.
//
// A tool learns everything from its environment: the elements from
// IMAGE_ELEMENT and ELEMENTS_PATH, and the image from TMP_MOUNT_PATH.
package ingottool

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

var subcommands = map[string]func(args []string) error{
	"cache-url":                 cacheURL,
	"check-mirror":              checkMirror,
	"choose-mirror":             chooseMirror,
	"check-site-cas":            checkSiteCAs,
	"check-site-repositories":   checkSiteRepositories,
	"add-site-repositories":     eachSiteRepository(siteRepository.add),
	"finish-site-repositories":  eachSiteRepository(siteRepository.finish),
	"install-site-cas":          installSiteCAs,
	"copy-dracut-files":         copyConfFiles("dracut.conf.d"),
	"copy-modprobe-files":       copyConfFiles("modprobe.d"),
	"copy-named-file":           copyNamedFile,
	"copy-out":                  copyOut,
	"fetch-source-repositories": fetchSourceRepositories,
	"copy-pkg-maps":             copyPkgMaps,
	"enable-install-types":      enableInstallTypes,
	"install-svc-map":           installSvcMap,
	"list-dracut-modules":       listDracutModules,
	"merge-svc-maps":            mergeSvcMaps,
	"mkdir":                     makeDirs,
	"mount-point":               mountPoint,
	"pin-packages":              pinPackages,
	"remove":                    remove,
	"remove-tree":               removeTrees,
	"save-manifests":            saveManifests,
	"squash-package-installs":   squashPackageInstalls,
	"describe-container":        describeContainer,
	"extract-image":             extractImage,
	"unpack-cloud-image":        baseCommand(findCloudImage),
	"unpack-container":          baseCommand(findContainer),
	"unpack-containerfile":      baseCommand(findContainerfile),
	"unpack-docker-image":       baseCommand(findDockerImage),
	"unpack-existing-image":     baseCommand(findExistingImage),
	"write":                     write,
}

// statusError is a failure that callers tell apart by its exit status.
type statusError struct {
	error
	status int
}

// Main runs the subcommand args[0] and returns its exit status.
func Main(args []string) int {
	if len(args) == 0 || subcommands[args[0]] == nil {
		fmt.Fprintln(os.Stderr, "usage: ingot-tool", strings.Join(slices.Sorted(maps.Keys(subcommands)), "|"))
		return 2
	}
	err := subcommands[args[0]](args[1:])
	if err == nil {
		return 0
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", args[0], err)
	if failure, ok := errors.AsType[statusError](err); ok {
		return failure.status
	}
	return 1
}
