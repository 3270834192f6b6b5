package hosts_test

import (
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

// pipsBuilder imitates what pip installs for diskimage-builder.
const pipsBuilder = "#!/bin/sh\necho this is diskimage-builder; exit 1\n"

func TestDoctorSaysWhenAnotherBuilderComesFirst(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	site.Contains(t, s.Run("ingot", "doctor"), "ok       be the disk-image-create")
	s.Write("venv", site.Files{"pyvenv.cfg": "", "bin/disk-image-create": pipsBuilder})
	site.Contains(t, s.Run("sh", "-c", "PATH=$PWD/venv/bin:$PATH ingot doctor"),
		"ok       build an image", s.Path("venv/bin/disk-image-create")+" comes first on PATH", s.Path("venv/bin/pip")+" install")
}
