// Package ignored knows the variables of diskimage-builder that a build will
// not act on, so that none is passed over in silence.
package ignored

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/elementfile/cachenote"
)

// rule is a group of variables that some elements ignore.
type rule struct {
	// variables and elements are patterns. With no elements, the rule holds in every build.
	variables, elements []string
	// harmless are the values that ask for what happens anyway.
	harmless []string
	advice   string
}

var (
	fromPackagesOrContainer = []string{"debootstrap", "container", "docker", "yum-minimal", "fedora-container", "rocky-container", "almalinux-container"}
	rhel                    = []string{"rhel-common"}
)

var rules = []rule{
	{
		variables: []string{"DIB_LOCAL_IMAGE", "DIB_CLOUD_IMAGES", "BASE_IMAGE_FILE"}, elements: fromPackagesOrContainer,
		advice: "only fedora, centos, rhel and ubuntu start from a cloud image; use one of them, DIB_CONTAINER_IMAGE, or ingot customize",
	},
	{
		variables: []string{"DIB_APT_KEYRING", "DIB_DEBIAN_KEYRING", "DIB_DEBOOTSTRAP_EXTRA_ARGS", "DIB_DEBIAN_COMPONENTS", "DIB_UBUNTU_KERNEL"},
		elements:  []string{"ubuntu"}, harmless: []string{"linux-image-generic"},
		advice: "it is for ubuntu-minimal; with ubuntu, add keys with DIB_ADD_APT_KEYS and packages with -p",
	},
	{
		variables: []string{"DIB_INSTALLTYPE_pip_and_virtualenv"}, elements: []string{"pip-and-virtualenv"}, harmless: []string{"package"},
		advice: "pip and virtualenv are always the distribution's packages; upgrade pip in a virtualenv",
	},
	{
		variables: []string{"DIB_DEBIAN_ALT_INIT_PACKAGE"}, elements: []string{"debian"}, harmless: []string{"systemd-sysv"},
		advice: "the image boots with systemd",
	},
	{variables: []string{"DIB_ARM_KERNEL"}, elements: []string{"debootstrap"}, advice: "name the kernel's package with -p"},
	{variables: []string{"DIB_SIGNED_KERNEL_VERSION"}, advice: "the newest kernel in /boot is used"},
	{variables: []string{"DIB_GZIP_BIN"}, harmless: []string{"gzip", "pigz"}, advice: "Ingot compresses on all cores by itself"},
	{variables: []string{"BUSYBOX"}, elements: []string{"ramdisk"}, advice: "the ramdisk gets the busybox on the image's PATH"},
	{variables: []string{"GRUB_OPTS"}, elements: []string{"bootloader"}, advice: "GRUB is installed to fit the disk's layout"},
	{variables: []string{"SUBRELEASE_REGEXP"}, elements: []string{"fedora"}, advice: "name the image, or a pattern, in BASE_IMAGE_FILE"},
	{
		variables: []string{"REG_AUTO_ATTACH", "REG_POOL_ID", "REG_SERVICE_LEVEL", "REG_TYPE", "DIB_REG_TYPE", "DIB_RHSM_POOL"}, elements: rhel,
		advice: "Red Hat's Simple Content Access needs no subscription attached; choose repositories with REG_REPOS",
	},
	{
		variables: []string{"DIB_RHSM_USER", "DIB_RHSM_PASSWORD", "DIB_RHSM_REPOS", "DIB_RHN_CHANNELS", "DIB_SAT_*", "REG_ENV", "REG_SAT_REPO"}, elements: rhel,
		advice: "use REG_USER and REG_PASSWORD or REG_ACTIVATION_KEY, with REG_REPOS, REG_SAT_URL and REG_ENVIRONMENT",
	},
}

// Warnings has one line for each variable that the built-in elements of a build
// ignore. It never shows a value, which may be a password.
func Warnings(env map[string]string, builtIn []string) (warnings []string) {
	for _, r := range rules {
		if r.elements != nil && !slices.ContainsFunc(builtIn, func(name string) bool { return cachenote.Matches(r.elements, name) }) {
			continue
		}
		for name, value := range env {
			if value != "" && cachenote.Matches(r.variables, name) && !slices.Contains(r.harmless, strings.ToLower(value)) {
				warnings = append(warnings, fmt.Sprintf("%s is ignored: %s", name, r.advice))
			}
		}
	}
	slices.Sort(warnings)
	return warnings
}

// Knows reports whether a variable is one that some build warns of.
func Knows(name string) bool {
	return slices.ContainsFunc(rules, func(r rule) bool { return cachenote.Matches(r.variables, name) })
}
