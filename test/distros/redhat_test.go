package distros_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

// recorder stands in for a program, and notes how it was called.
const recorder = "#!/bin/bash\necho \"${0##*/} $*\" >>/calls\n"

// Each distribution's repository file has its own way to name the origin.
const (
	fedoraRepo = "[fedora]\n#baseurl=http://download.example/pub/fedora/linux/releases/$releasever/Everything/$basearch/os/\n" +
		"metalink=https://mirrors.fedoraproject.org/metalink?repo=fedora-$releasever&arch=$basearch\n"
	centosRepo = "[baseos]\nmetalink=https://mirrors.centos.org/metalink?repo=centos-baseos-$stream&arch=$basearch&protocol=https,http\n" +
		"[highavailability]\nmetalink=https://mirrors.centos.org/metalink?repo=centos-highavailability-$stream&arch=$basearch\nenabled=0\n" +
		"[baseos-debuginfo]\nmetalink=https://mirrors.centos.org/metalink?repo=centos-baseos-debug-$stream&arch=$basearch\nenabled=0\n"
	rockyRepo = "[baseos]\nmirrorlist=https://mirrors.rockylinux.org/mirrorlist?arch=$basearch&repo=BaseOS-$releasever$rltype\n" +
		"#baseurl=http://dl.rockylinux.org/$contentdir/$releasever/BaseOS/$basearch/os/\n"
	almaRepo = "[baseos]\nmirrorlist=https://mirrors.almalinux.org/mirrorlist/$releasever/baseos\n" +
		"# baseurl=https://repo.almalinux.org/almalinux/$releasever/BaseOS/$basearch/os/\n"

	// The address is never asked, since dnf is a recorder.
	mirror = "http://127.0.0.1:1/a&b,c"
)

type redHatCase struct {
	elements, osRelease string
	fromCloudImage      bool
	base                site.Files
	variables           map[string]string
	// want has texts that files of the image must hold.
	want map[string][]string
	// never has texts that they must not hold, and log those of the build's log.
	never map[string][]string
	log   []string
	// hooks is the files of a further element.
	hooks site.Files
}

var redHatCases = []redHatCase{
	{
		elements: "fedora-minimal", osRelease: "ID=fedora\nVERSION_ID=45",
		base: site.Files{"usr/share/dnf5/repos.d/fedora.repo": fedoraRepo},
		variables: map[string]string{"YUM_FLAGS": "-v --nodocs", "DIB_YUM_REPO_PACKAGE": "/one.rpm /two.rpm",
			"DIB_YUM_MINIMAL_BOOTSTRAP_PACKAGES": " site-release\nsite-keys"},
		want: map[string][]string{
			"/report": {"fedora 45"},
			"/calls": {"install --allowerasing NetworkManager", "dnf -y --nodocs install", " kernel ", "--replacepkgs /one.rpm /two.rpm",
				"/rpm-keys/fedora-45.asc\ndnf -y install --allowerasing site-release site-keys\n"},

			"/usr/share/dnf5/repos.d/fedora.repo":             {fedoraRepo},
			"/etc/dnf/repos.override.d/50-mirror-fedora.repo": {"[fedora]\nbaseurl=" + mirror + "/releases/$releasever/", "\nmetalink=\n"},
		},
	},
	{
		elements: "centos epel", osRelease: "ID=centos\nVERSION_ID=10", fromCloudImage: true,
		base: site.Files{"etc/yum.repos.d/centos.repo": centosRepo},
		want: map[string][]string{
			"/report": {"centos 10-stream"}, "/calls": {"/rpm-keys/centos.asc", "install epel-release", "device-mapper-multipath"},
			"/etc/yum.repos.d/centos.repo": {"[baseos]\nbaseurl=" + mirror + "/$stream/BaseOS/$basearch/os/\n#metalink=",
				"\nbaseurl=" + mirror + "/$stream/HighAvailability/", "[baseos-debuginfo]\nmetalink="},
		},
	},
	{
		elements: "centos-minimal", osRelease: "ID=\"centos\"\nID_LIKE=\"rhel fedora\"\nVERSION_ID=\"9\"",
		variables: map[string]string{"DIB_DNF_MODULE_STREAMS": "nodejs:22"},
		want:      map[string][]string{"/report": {"centos 9-stream"}, "/calls": {"module enable nodejs:22"}},
	},
	{
		elements: "rocky-container selinux-permissive elrepo", osRelease: "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\nVERSION_ID=\"9.6\"",
		base: site.Files{
			"etc/yum.repos.d/rocky.repo": rockyRepo, "etc/selinux/config": "SELINUX=enforcing\n",
			"etc/yum.repos.d/elrepo.repo": "[elrepo-testing]\nenabled=0\n[elrepo-kernel]\nname=kernel\nenabled=0\n[elrepo-extras]\nenabled=0\n",
		},
		variables: map[string]string{"DIB_ELREPO_KERNEL": "1"},
		hooks:     site.Files{"pre-install.d/00-a-public-hook": site.Hook("cp /calls /calls-before-00")},
		want: map[string][]string{
			"/report": {"rocky 9\n"}, "/etc/selinux/config": {"SELINUX=permissive"},
			"/calls":                       {"@minimal-environment", " curl libcurl\n", "install elrepo-release"},
			"/calls-before-00":             {"/rpm-keys/rocky-9.asc", "install --allowerasing python3 util-linux sudo\n"},
			"/etc/yum.repos.d/elrepo.repo": {"[elrepo-testing]\nenabled=0\n[elrepo-kernel]\nname=kernel\nenabled=1\n[elrepo-extras]\nenabled=0\n"},
			"/etc/yum.repos.d/rocky.repo":  {"\n#mirrorlist=", "\nbaseurl=" + mirror + "/$releasever/BaseOS/"},
		},
	},
	{
		elements: "almalinux-container", osRelease: "ID=\"almalinux\"\nID_LIKE=\"rhel centos fedora\"\nVERSION_ID=\"10.1\"",
		base: site.Files{"etc/yum.repos.d/almalinux-baseos.repo": almaRepo},
		want: map[string][]string{
			"/report":                                {"almalinux 10\n"},
			"/etc/yum.repos.d/almalinux-baseos.repo": {"\n#mirrorlist=", "\nbaseurl=" + mirror + "/$releasever/BaseOS/"},
		},
	},
	{
		elements: "rhel", osRelease: "ID=rhel\nVERSION_ID=10.1", fromCloudImage: true,
		base:      site.Files{"usr/bin/subscription-manager": recorder},
		variables: map[string]string{"REG_METHOD": "portal", "REG_ACTIVATION_KEY": "key", "REG_ORG": "7", "REG_REPOS": "a,b"},
		want: map[string][]string{
			"/report": {"rhel 10"},
			"/calls":  {"register --activationkey=key --org=7\n", "repos --disable=* --enable=a --enable=b\n", "subscription-manager unregister"},
		},
	},
	{
		elements: "container -p sample", osRelease: "ID=derived\nID_LIKE=\"rhel fedora\"\nVERSION_ID=9.4",
		want: map[string][]string{"/report": {"rhel 9\n"}, "/calls": {"dnf -y install sample\n"}},
	},
}

// The package manager is a recorder here, so this shows what each element asks
// of it, and not that the packages exist.
func TestElementsOfRedHatsFamily(t *testing.T) {
	for _, c := range redHatCases {
		t.Run(c.elements, c.run)
	}
}

// prepare returns the arguments of the case's build.
func (c redHatCase) prepare(t *testing.T, s *site.Site) []string {
	s.Element("reporter", reporter)
	s.Write("elements/reporter", c.hooks)
	s.Set("TINY_PROGRAMS", "sha256sum")
	files := site.Files{"etc/os-release": c.osRelease + "\n", "usr/bin/dnf": recorder, "usr/bin/rpm": recorder}
	maps.Copy(files, c.base)
	if root := tinyRoot(t, s, files); c.fromCloudImage {
		s.Set("DIB_LOCAL_IMAGE", root)
	} else {
		s.Set("DIB_CONTAINER_IMAGE", containerOf(t, s, root))
	}
	s.Set("DIB_DISTRIBUTION_MIRROR", mirror+"/")
	for name, value := range c.variables {
		s.Set(name, value)
	}
	return strings.Fields("-n -t tar -o image reporter " + c.elements)
}

func (c redHatCase) run(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	site.Contains(t, s.Build(c.prepare(t, s)...), c.log...)
	image := s.ReadTar("image.tar")
	for path, texts := range c.want {
		site.Contains(t, image[path].Content, texts...)
	}
	for path, texts := range c.never {
		for _, text := range texts {
			if image.Has(path) && strings.Contains(image[path].Content, text) {
				t.Errorf("%s is there, and holds %q:\n%s", path, text, image[path].Content)
			}
		}
	}
	if conf := image["/etc/dnf/dnf.conf"].Content; conf != "[main]\n" {
		t.Errorf("the build's settings stay in dnf.conf:\n%s", conf)
	}
}
