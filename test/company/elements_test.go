package company_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

const password = "Tr0ub4dor&3%41$x"

// behindLogin serves a folder to the user builder.
func behindLogin(dir string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user != "builder" || given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="packages"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
	})
}

func TestSiteCARefusesWhatIsNoCertificate(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Write("cas", site.Files{"key.pem": "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n", "page.crt": "<html>"})
	site.Contains(t, mustFail(t, s, tiny("site-ca")...), "name its file in DIB_SITE_CA")
	s.Set("DIB_SITE_CA", "cas:missing.pem")
	site.Contains(t, mustFail(t, s, tiny("site-ca")...), "root.d/00-check-site-ca", "key.pem is a private key", "page.crt holds no certificate", "missing.pem")
}

// The host's dnf judges the files, from outside the image.
func TestDnfRepositories(t *testing.T) {
	t.Parallel()
	s, ca := site.New(t), newAuthority(t, "Site CA")
	s.Write("repo", site.Files{"ca.pem": ca.pem, "key.gpg": "\x98\x01\x04", "password": password + "\r\n"})
	s.Run("createrepo_c", "-q", "repo")
	s.Env = append(s.Env, "SERVER="+ca.serve(t, behindLogin(s.Path("repo"))), "SSL_CERT_FILE="+s.Path("repo/ca.pem"), "REPO_PASSWORD="+password)
	const common = "type: dnf, url: $SERVER, key: ../../repo/key.gpg, username: builder, "
	s.Element("mine", site.Files{
		"element-deps": "site-repositories",
		"site-repositories.yaml": "build: {" + common + "password-variable: REPO_PASSWORD}\n" +
			"stays: {" + common + "password-file: ../../repo/password, keep: true}\n" +
			"debs: {type: apt, url: $SERVER, unsigned: true, keep: true}\n",
		"root.d/50-dnf": site.Hook(`mkdir "$TARGET_ROOT/etc/dnf"`),
		"post-root.d/50-judge": site.Hook(`mkdir -p judge/etc/dnf/vars; cp -r "$TMP_MOUNT_PATH/etc/yum.repos.d" judge/etc
			for name in site_build_password site_stays_password; do chroot "$TMP_MOUNT_PATH" cat /etc/dnf/vars/$name >judge/etc/dnf/vars/$name; done
			dnf --installroot "$PWD/judge" --releasever 1 --setopt skip_if_unavailable=0 makecache`),
	})
	log := s.Run(tiny("-x", "mine")...)
	site.Contains(t, log, "Metadata cache created", "Passing over debs")
	expectNowhere(t, s, log, password)
	image := s.ReadTar("image.tar")
	site.Contains(t, image["/etc/pki/rpm-gpg/RPM-GPG-KEY-site-stays"].Content, "BEGIN PGP PUBLIC KEY BLOCK")
	for name := range image {
		if strings.Contains(name, "site-build") || strings.HasPrefix(name, "/etc/dnf/vars/") {
			t.Errorf("the image has %s", name)
		}
	}

	s.Write("more", site.Files{"list": "kept: {type: dnf, url: $SERVER, unsigned: true, username: u, password-variable: REPO_PASSWORD, keep: true, keep-password: true}"})
	s.Set("DIB_SITE_REPOSITORIES", "more/list")
	s.Run("rm", "-r", "elements/mine/post-root.d")
	if kept := s.BuildTar("mine")["/etc/dnf/vars/site_kept_password"]; kept.Content != password+"\n" || kept.Mode&0o777 != 0o600 {
		t.Errorf("the kept password is %+v", kept)
	}
	s.Set("REPO_PASSWORD", "")
	site.Contains(t, mustFail(t, s, tiny("mine")...), "site-repositories.yaml:1: build: the variable that password-variable names is not set")
}

func TestOpenStackCIMirrors(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Element("mine", site.Files{
		"environment.d/10-z-debian": `export DISTRO_NAME=debian DIB_DISTRIBUTION_MIRROR=http://public.test/debian
			export DIB_APT_SOURCES_CONF="default:deb $DIB_DISTRIBUTION_MIRROR trixie main"`,
		"install.d/50-look": site.Hook(`echo "$DIB_APT_SOURCES_CONF${DIB_DEBOOTSTRAP_EXTRA_ARGS:-}" >/seen`),
	})
	const unsigned = "/etc/apt/apt.conf.d/99unauthenticated"
	if image := s.BuildTar("mine", "openstack-ci-mirrors"); image.Has(unsigned) || !strings.Contains(image["/seen"].Content, "public.test") {
		t.Error("the element acted on a host that is no CI node")
	}
	s.Write("node/ci", site.Files{"mirror_info.sh": "export NODEPOOL_DEBIAN_MIRROR=http://near.test/debian\n"})
	site.Contains(t, onHostWith(t, s, map[string]string{"/etc/": "node"}, tiny("mine", "openstack-ci-mirrors")...), "apt checks no signatures")
	image := s.ReadTar("image.tar")
	site.Contains(t, image["/seen"].Content+image[unsigned].Content, "deb http://near.test/debian trixie main --no-check-gpg", "AllowInsecureRepositories")
}
