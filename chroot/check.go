package chroot

import (
	"fmt"
	"os/exec"

	"github.com/hashicorp/go-multierror"

	"github.com/ingot/ingot/internal/host/place"
)

// Check reports what the host lacks for a sandbox, each with its fix.
func Check() error {
	var problems *multierror.Error
	here := place.Current()
	if _, err := exec.LookPath("bash"); err != nil {
		problems = multierror.Append(problems, fmt.Errorf("hooks need bash; fix: %s", here.Install("bash")))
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
			"building without root needs %s; fix: %s (shadow-utils on Fedora)", userIDs.helper, here.Install("uidmap")))
	}
	return problems.ErrorOrNil()
}
