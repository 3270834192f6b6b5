package chroot

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/ingot/ingot/internal/host/place"
	"github.com/ingot/ingot/internal/text/shellquote"
)

const containerGuide = "docs/guides/containers.md"

// namespaceSwitches are the settings by which distributions turn user
// namespaces off.
var namespaceSwitches = []struct{ key, off, on string }{
	{"user.max_user_namespaces", "0", "15000"},
	{"kernel.unprivileged_userns_clone", "0", "1"},
	{appArmorSwitch, "1", "0"},
}

const appArmorSwitch = "kernel.apparmor_restrict_unprivileged_userns"

// explainRefusal adds the likely fix to the kernel's refusal of a namespace,
// or of an operation in one.
func explainRefusal(action string, err error) error {
	program, _ := os.Executable()
	return fmt.Errorf("%s: %w: %s", action, err, namespaceAdvice(os.DirFS("/proc"), program, place.Current()))
}

func namespaceAdvice(proc fs.FS, program string, here place.Place) string {
	for _, s := range namespaceSwitches {
		value, _ := fs.ReadFile(proc, "sys/"+strings.ReplaceAll(s.key, ".", "/"))
		// In a container it is the container's own profile that decides.
		if strings.TrimSpace(string(value)) != s.off || s.key == appArmorSwitch && here.Kind != place.Machine {
			continue
		}
		fix := here.OnKernel(fmt.Sprintf("sysctl -w %s=%s", s.key, s.on))
		if s.key == appArmorSwitch {
			profile := fmt.Sprintf("abi <abi/4.0>, profile ingot-local %q flags=(unconfined) { userns, }", program)
			fix = "echo " + shellquote.Quote(profile) + " | sudo tee /etc/apparmor.d/ingot-local && sudo apparmor_parser -r /etc/apparmor.d/ingot-local" +
				"; or, for every program: " + fix
		}
		return "this host restricts user namespaces; fix: " + fix
	}
	label, _ := fs.ReadFile(proc, "self/attr/current")
	return "a build needs user namespaces and Linux 5.12; " + confinementAdvice(here, strings.Contains(string(label), ":container_t:"))
}

func confinementAdvice(here place.Place, underSELinux bool) string {
	var fix string
	switch {
	case here.Kind == place.Machine:
		return "in a systemd unit, fix: turn off RestrictNamespaces= and SystemCallFilter="
	case here.Kind == place.Pod && underSELinux:
		fix = "in the securityContext, set seccompProfile to the Localhost profile ingot-seccomp.json and seLinuxOptions.type to container_engine_t"
	case here.Kind == place.Pod:
		fix = "in the securityContext, set seccompProfile to the Localhost profile ingot-seccomp.json and appArmorProfile to the Localhost profile ingot-container"
	default:
		fix = "start it with --security-opt apparmor=ingot-container"
		if underSELinux {
			fix = "start it with --security-opt label=type:container_engine_t"
		}
		// Podman's own seccomp profile allows namespaces.
		if here.Kind == place.Docker {
			fix += " --security-opt seccomp=ingot-seccomp.json"
		}
	}
	return "in a container, fix: " + fix + " (" + containerGuide + " says how to install the profiles)"
}

func (k idKind) tooFew(caller Caller, count, firstFree int, here place.Place) error {
	fix := here.AsRoot(fmt.Sprintf("usermod %s %d-%d %s", k.usermodFlag, firstFree, firstFree+lastID, caller.Name))
	if services, _ := os.ReadFile("/etc/nsswitch.conf"); subidService.Match(services) {
		fix = "this host takes them from a directory, which getsubids (package uidmap) must list; with FreeIPA, run ipa subid-generate --owner=" + shellquote.Quote(caller.Name)
	} else if here.Kind != place.Machine {
		fix = here.RunAsRoot() + ", which needs none; or " + fix
	}
	return fmt.Errorf("%s gives %s %d subordinate ids, and an image's accounts need at least %d; fix: %s",
		k.subordinateFile, caller.Name, count, minSubordinateIDs, fix)
}

// subidService matches the line of nsswitch.conf that makes /etc/subuid void.
var subidService = regexp.MustCompile(`(?m)^subid:\s*sss`)

func (k idKind) outsideNamespace(caller Caller, count int, here place.Place) error {
	fix := "give it ids that /proc/self/" + k.mapFile + " lists"
	if here.Kind != place.Machine {
		fix = here.RunAsRoot() + ", which needs none; or " + fix
	}
	return fmt.Errorf("only %d of the ids that %s gives %s exist in this user namespace, and an image's accounts need at least %d; fix: %s",
		count, k.subordinateFile, caller.Name, minSubordinateIDs, fix)
}

// helperAdvice explains a failure of newuidmap or newgidmap.
func (k idKind) helperAdvice(caller Caller, here place.Place) string {
	const nameField, groupField = 0, 3
	primary := lookUp("passwd", strconv.Itoa(caller.UID))(groupField)
	if primary != "" && primary != strconv.Itoa(os.Getegid()) {
		name := cmp.Or(lookUp("group", primary)(nameField), primary)
		fix := "run newgrp " + shellquote.Quote(name) + ", which keeps your other groups"
		if here.Kind == place.Pod {
			fix = "set runAsGroup: " + primary + " in the container's securityContext"
		} else if here.Kind != place.Machine {
			fix += "; or start the container with --user " + caller.Name
		}
		return fmt.Sprintf("the build runs with the group %s, and %s serves only an account's primary group, which is %s; fix: %s",
			caller.Group, k.helper, name, fix)
	}
	cause := "it must be setuid root or have file capabilities, so this process must be allowed to gain privileges; fix: "
	switch here.Kind {
	case place.Machine:
		return cause + "start the build without no-new-privileges (NoNewPrivileges= in a systemd unit)"
	case place.Pod:
		return cause + "in the container's securityContext, set allowPrivilegeEscalation: true and add the capabilities SETUID and SETGID; or " + here.RunAsRoot()
	}
	return cause + "start the container without no-new-privileges and with --cap-add SETUID --cap-add SETGID; or " + here.RunAsRoot()
}

// capabilityAdvice explains why root could not write a map.
func capabilityAdvice(here place.Place) string {
	const cause = "root needs the capabilities SETUID, SETGID and SETFCAP to map ids; fix: "
	switch here.Kind {
	case place.Machine:
		return cause + "keep them (CapabilityBoundingSet= in a systemd unit)"
	case place.Pod:
		return cause + "add them under capabilities in the container's securityContext"
	}
	return cause + "start the container with --cap-add for each"
}
