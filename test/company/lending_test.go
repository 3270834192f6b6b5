package company_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

const debianStore = "/etc/ssl/certs/ca-certificates.crt"

func curlSite(t *testing.T) *site.Site {
	t.Parallel()
	s := site.New(t)
	s.Set("TINY_PROGRAMS", "curl")
	return s
}

func TestTheHostsTrustAndNamesServeOnlyTheBuild(t *testing.T) {
	s, ca := curlSite(t), newAuthority(t, "Host CA")
	s.Write("host", site.Files{"store": ca.pem, "hosts": "127.0.0.1 localhost\r\n127.0.0.1\t" + intranet + " # ours\r\n"})
	s.Set("SERVER", byName(ca.serve(t, greeting)))
	s.Element("mine", site.Files{
		"root.d/50-own-files":  site.Hook(`cd "$TARGET_ROOT"; printf '10.0.0.1 own' >etc/hosts; touch -d @1000 etc/hosts`),
		"extra-data.d/50-host": site.Hook(`sudo chroot "$TMP_MOUNT_PATH" curl -fsS "$SERVER" -o /from-chroot`),
		"install.d/50-fetch":   site.Hook(`env -i /usr/bin/curl -fsS "$SERVER" >/fetched; stat -c %Y /etc/hosts >/time`),
		"install.d/60-copy":    site.Hook(`cp /etc/hosts /copy; cat ` + debianStore + ` >/store-copy`),
		"finalise.d/50-edit":   site.Hook(`sed -i s/own/edited/ /etc/hosts; echo '10.0.0.2 added' >>/etc/hosts`),
	})
	onHostWith(t, s, map[string]string{"/etc/hosts": "host/hosts", debianStore: "host/store"}, tiny("--cache-max-age", "1h", "mine")...)

	image := s.ReadTar("image.tar")
	for name, want := range map[string]string{
		"/from-chroot": "hello", "/fetched": "hello", "/time": "1000\n",
		"/etc/hosts": "10.0.0.1 edited\n10.0.0.2 added\n", "/copy": "10.0.0.1 own\n", "/store-copy": "",
	} {
		if got := image[name].Content; got != want || !image.Has(name) {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	if image.Has("/etc/ssl") {
		t.Error("the image has /etc/ssl")
	}
	// A cached step does name the URL that it asked for.
	expectNowhere(t, s, "", "127.0.0.1 "+intranet, "lent by", ca.fingerprint())
}

func TestVariablesThatNameACA(t *testing.T) {
	for name, path := range map[string]string{"SSL_CERT_FILE": "my cas/ca.pem", "REQUESTS_CA_BUNDLE": "my cas/ca.pem", "SSL_CERT_DIR": "my cas"} {
		t.Run(name, func(t *testing.T) {
			s, ca := curlSite(t), newAuthority(t, "User's CA")
			s.Write("my cas", site.Files{"ca.pem": ca.pem})
			s.Set("SERVER", ca.serve(t, greeting))
			s.Element("mine", site.Files{
				"extra-data.d/50-host": site.Hook(`env -i curl -fsS "$SERVER" >"$TMP_MOUNT_PATH/from-host"`),
				"install.d/50-fetch":   site.Hook(`curl -fsS ${REQUESTS_CA_BUNDLE:+--cacert "$REQUESTS_CA_BUNDLE"} "$SERVER" >/fetched`),
			})
			s.Element("mine", site.Files{"extra-data.d/60-chroot": site.Hook(`sudo chroot "$TMP_MOUNT_PATH" curl -fsS "$SERVER"`)})
			if name == "SSL_CERT_FILE" {
				site.Contains(t, mustFail(t, s, tiny("mine")...), "certificate")
			}
			s.Set(name, s.Path(path))
			image := s.BuildTar("mine")
			site.Contains(t, image["/from-host"].Content+image["/fetched"].Content, "hellohello")
			expectNowhere(t, s, "", ca.fingerprint())
		})
	}
}

// The two update programs are imitations: each rebuilds the store from a folder,
// and Debian's then runs its hooks.
func TestAHookThatRebuildsTheStore(t *testing.T) {
	for family, c := range map[string]struct{ setUp, program, update, anchors, store string }{
		"Debian": {
			"mkdir -p etc/ssl/certs etc/ca-certificates/update.d", "update-ca-certificates",
			`for hook in /etc/ca-certificates/update.d/*; do [[ ! -x $hook ]] || "$hook" </dev/null; done`,
			"/usr/local/share/ca-certificates", debianStore,
		},
		"Red Hat": {
			"mkdir -p etc/ssl/certs etc/pki/tls/certs; ln -sf /etc/pki/tls/certs/ca-bundle.crt ." + debianStore, "update-ca-trust",
			"sed -i '/^#/d' /etc/pki/tls/certs/ca-bundle.crt", "/etc/pki/ca-trust/source/anchors", "/etc/pki/tls/certs/ca-bundle.crt",
		},
	} {
		t.Run(family, func(t *testing.T) {
			s, hosts, sites := curlSite(t), newAuthority(t, "Host CA"), newAuthority(t, "Site CA")
			s.Write("cas", site.Files{"host.pem": hosts.pem})
			s.Set("SSL_CERT_FILE", s.Path("cas/host.pem"))
			s.Set("SERVERS", hosts.serve(t, greeting)+" "+sites.serve(t, greeting))
			s.Element("mine", site.Files{
				"update":         site.Hook("cat " + c.anchors + "/* >/new; mv /new " + c.store + "\n" + c.update),
				"site-ca/ca.cer": string(sites.Certificate.Certificate[0]),
				"root.d/50-store": site.Hook(`cd "$TARGET_ROOT"; ` + c.setUp + "; mkdir -p ." + c.anchors + "; touch ." + c.store +
					`; cp "$TMP_HOOKS_PATH/update" usr/sbin/` + c.program),
				"install.d/50-fetch": site.Hook(c.program + `; curl -fsS $SERVERS >/fetched`),
			})
			image := s.BuildTar("mine", "site-ca")
			site.Contains(t, image["/fetched"].Content, "hellohello")
			if got := image[c.store].Content; got != sites.pem {
				t.Errorf("the store holds:\n%s", got)
			}
			expectNowhere(t, s, "", hosts.fingerprint(), "ingot-lent")
		})
	}
}

func TestLendingChangesNeitherTheImageNorTheCache(t *testing.T) {
	s := curlSite(t)
	s.Element("mine", site.Files{
		"root.d/50-apt":     site.Hook(`mkdir -p "$TARGET_ROOT/etc/apt/apt.conf.d"`),
		"install.d/50-mine": site.Hook(`cat /etc/hosts /etc/apt/apt.conf.d/* >/dev/null || true; cat /proc/sys/kernel/random/uuid >/result`),
	})
	s.Write("host", site.Files{"store": newAuthority(t, "Host CA").pem, "hosts": "10.1.1.1 " + intranet, "none": ""})
	onHostWith(t, s, map[string]string{"/etc/hosts": "host/hosts", debianStore: "host/store"}, tiny("mine")...)
	first := s.ReadTar("image.tar")
	for _, args := range [][]string{tiny("mine"), tiny("mine", "--no-cache")} {
		onHostWith(t, s, map[string]string{"/etc/hosts": "host/none", debianStore: "host/none"}, args...)
		image := s.ReadTar("image.tar")
		if a, b := slices.Sorted(maps.Keys(first)), slices.Sorted(maps.Keys(image)); !slices.Equal(a, b) {
			t.Errorf("the images differ:\n%v\n%v", a, b)
		}
		if replayed := image["/result"].Content == first["/result"].Content; replayed == slices.Contains(args, "--no-cache") {
			t.Errorf("%q: replayed is %v", args, replayed)
		}
	}
}

func TestAHostFileThatAHookMountsIsNotWritten(t *testing.T) {
	s := curlSite(t)
	s.Write("host", site.Files{"hosts": "10.1.1.1 " + intranet + "\n"})
	s.Element("mine", site.Files{
		"root.d/50-mount":   site.Hook(`touch "$TARGET_ROOT/etc/hosts"; mount --bind /etc/hosts "$TARGET_ROOT/etc/hosts"`),
		"install.d/50-look": site.Hook(`grep -c . /etc/hosts >/lines`),
	})
	onHostWith(t, s, map[string]string{"/etc/hosts": "host/hosts"}, tiny("mine")...)
	site.Contains(t, s.ReadTar("image.tar")["/lines"].Content, "1\n")
	expectNowhere(t, s, "", intranet)
}
