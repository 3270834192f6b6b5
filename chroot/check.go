package chroot

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"

	"github.com/hashicorp/go-multierror"

	"github.com/ingot/ingot/internal/text/shellquote"
)

// Check reports what the host lacks for a sandbox, each with its fix.
func Check() error {
	var problems *multierror.Error
	if _, err := exec.LookPath("bash"); err != nil {
		problems = multierror.Append(problems, fmt.Errorf("hooks need bash; fix: sudo apt-get install bash"))
	}
	caller := CurrentCaller()
	if caller.UID == 0 {
		return problems.ErrorOrNil()
	}
	for _, kind := range idKinds {
		if _, err := kind.wanted(caller); err != nil {
			problems = multierror.Append(problems, err)
		}
	}
	if _, err := exec.LookPath(userIDs.helper); err != nil {
		problems = multierror.Append(problems, fmt.Errorf(
			"building without root needs %s; fix: sudo apt-get install uidmap (shadow-utils on Fedora)", userIDs.helper))
	}
	return problems.ErrorOrNil()
}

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
	return fmt.Errorf("%s: %w: %s", action, err, namespaceAdvice(os.DirFS("/proc/sys"), program))
}

func namespaceAdvice(settings fs.FS, program string) string {
	for _, s := range namespaceSwitches {
		value, _ := fs.ReadFile(settings, strings.ReplaceAll(s.key, ".", "/"))
		if strings.TrimSpace(string(value)) != s.off {
			continue
		}
		fix := fmt.Sprintf("sudo sysctl -w %s=%s", s.key, s.on)
		if s.key == appArmorSwitch {
			profile := fmt.Sprintf("abi <abi/4.0>, profile ingot %q flags=(unconfined) { userns, }", program)
			fix = "echo " + shellquote.Quote(profile) + " | sudo tee /etc/apparmor.d/ingot && sudo apparmor_parser -r /etc/apparmor.d/ingot" +
				"; or, for every program: " + fix
		}
		return "this host restricts user namespaces; fix: " + fix
	}
	return "a build needs user namespaces and Linux 5.12; in a container, fix: " +
		"--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
}
