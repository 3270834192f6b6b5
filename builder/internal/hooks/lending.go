package hooks

import (
	"cmp"

	"github.com/ingot/ingot/chroot"
)

// lending runs a command with what the host lends. Later phases on the host get
// no CAs or names, since they pack the tree into ramdisks.
func (s *session) lending(run func(chroot.Command) (int, error), command chroot.Command) (status int, err error) {
	network := s.phase.InChroot || s.phase.Name == "root" || s.phase.Name == "extra-data"
	secretUsed, lendErr := s.Lender.During(network, func() { status, err = run(command) })
	s.secretUsed = cmp.Or(s.secretUsed, secretUsed)
	return status, cmp.Or(err, lendErr)
}
