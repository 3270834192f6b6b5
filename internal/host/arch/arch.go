// Package arch translates between the names that Debian, the kernel and
// container images give an architecture.
package arch

// Names are the spellings of one architecture.
type Names struct {
	Debian, Kernel string
	// OCI and Variant make up a container image's platform. Go uses OCI too.
	OCI, Variant string
}

var known = []Names{
	{"amd64", "x86_64", "amd64", ""},
	{"arm64", "aarch64", "arm64", ""},
	{"armhf", "armv7l", "arm", "v7"},
	{"armel", "armv5tel", "arm", "v5"},
	{"i386", "i686", "386", ""},
	{"loong64", "loongarch64", "loong64", ""},
	{"mips64el", "mips64", "mips64le", ""},
	{"ppc64", "ppc64", "ppc64", ""},
	{"ppc64el", "ppc64le", "ppc64le", ""},
	{"riscv64", "riscv64", "riscv64", ""},
	{"s390x", "s390x", "s390x", ""},
}

// Find takes any spelling. An unknown one stands for itself in every field.
func Find(name string) (_ Names, found bool) {
	for _, names := range known {
		if name == names.Debian || name == names.Kernel || name == names.OCI {
			return names, true
		}
	}
	return Names{Debian: name, Kernel: name, OCI: name}, false
}

// Of is Find for callers that pass unknown names on.
func Of(name string) Names {
	names, _ := Find(name)
	return names
}
