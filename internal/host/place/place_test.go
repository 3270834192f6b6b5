package place

import (
	"testing"
	"testing/fstest"
)

func TestTheFixFitsThePlace(t *testing.T) {
	const inImage = "build the container's image with RUN apt-get install git"
	for name, c := range map[string]struct {
		files   fstest.MapFS
		service string
		kind    Kind
		fix     string
	}{
		"machine":          {fstest.MapFS{}, "", Machine, "sudo apt-get install git"},
		"docker":           {fstest.MapFS{".dockerenv": {}}, "", Docker, inImage},
		"docker with sudo": {fstest.MapFS{".dockerenv": {}, "usr/bin/sudo": {}}, "", Docker, "sudo apt-get install git"},
		"podman":           {fstest.MapFS{"run/.containerenv": {}}, "", Podman, inImage},
		"pod under CRI-O":  {fstest.MapFS{"run/.containerenv": {}, "usr/bin/sudo": {}}, "192.0.2.1", Pod, inImage},
		"pod after env -i": {fstest.MapFS{"etc/hosts": {Data: []byte("# Kubernetes-managed hosts file.\n")}}, "", Pod, inImage},
	} {
		p := detect(c.files, func(string) string { return c.service })
		if fix := p.Install("git"); p.Kind != c.kind || fix != c.fix {
			t.Errorf("%s: got kind %d and %q", name, p.Kind, fix)
		}
	}
}
