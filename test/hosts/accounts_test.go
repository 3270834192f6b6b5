package hosts_test

import (
	"archive/tar"
	"bytes"
	"path/filepath"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

const ownRanges host = `mount --bind etc/subids /etc/subuid; mount --bind etc/subids /etc/subgid`

func TestAnyRangeOfSubordinateIDsBuilds(t *testing.T) {
	t.Parallel()
	for name, ranges := range map[string][]string{
		"one short":         {"300000:65534"},
		"above the account": {"300000:64535"},
		"in two pieces":     {"300000:999", "301001:64535"},
		"the least":         {"300000:10000"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			var table string
			for _, one := range ranges {
				table += s.User + ":" + one + "\n"
			}
			s.Write("etc", site.Files{"subids": table})
			s.Set("TINY_PROGRAMS", "setpriv")
			s.Element("owns", site.Files{
				"extra-data.d/50-copy": site.Hook(`sudo cp -a /etc/shells "$TMP_MOUNT_PATH/copied"`),
				"install.d/50-own": site.Hook(`for id in 1000 59999 64060 65534 65536; do
					install -o $id -g $id -m 700 -d /$id; setpriv --reuid $id --regid $id --clear-groups touch /$id/made
				done`),
			})
			ownRanges.run(t, s, tiny("owns")...)
			want := map[string]string{"/copied": "0:0"}
			for _, id := range []string{"1000", "59999", "64060", "65534", "65536"} {
				want["/"+id], want["/"+id+"/made"] = id+":"+id, id+":"+id
			}
			expectOwners(t, s.ReadTar("image.tar"), want)
			s.ExpectNothingLeft()
		})
	}
}

func TestAPodWithoutIDsGetsAFixForAPod(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Write("etc", site.Files{"subids": s.User + ":300000:1000\n"})
	s.Set("KUBERNETES_SERVICE_HOST", "192.0.2.1")
	output := ownRanges.fail(t, s, tiny()...)
	site.Contains(t, output, "1000 subordinate ids", "runAsUser: 0", "RUN usermod --add-subuids 301000-366535 "+s.User)
}

// The directory is an imitation: a module for the real getsubids and newuidmap.
func TestSubordinateIDsFromADirectory(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Write("etc", site.Files{"subids": "", "nsswitch.conf": "passwd: files\ngroup: files\nsubid: imitation\n"})
	s.Write("lib", nil)
	asRoot(t, s).Run("cc", "-shared", "-fPIC", "-o", s.Path("lib/libsubid_imitation.so"), filepath.Join(site.Checkout(), "test/hosts/testdata/subid-directory.c"))
	s.Element("looks", site.Files{"root.d/50-look": site.Hook("cat /proc/self/uid_map /proc/self/gid_map")})
	directory := ownRanges + `; mount --bind etc/nsswitch.conf /etc/nsswitch.conf; mount -t overlay -o lowerdir=lib:/usr/lib overlay /usr/lib`
	site.Contains(t, directory.run(t, s, tiny("looks")...), " 1 2147483648 ", " 1 2147549184 ")
}

func TestAfterNewgrpTheErrorNamesTheGroup(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	site.Contains(t, host("group=users").fail(t, s, tiny()...), "the group users", "newgrp "+s.User)
	s.ExpectNothingLeft()
}

func TestLinksAndPipesKeepAHugeOwner(t *testing.T) {
	t.Parallel()
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, header := range []tar.Header{
		{Name: "app/", Typeflag: tar.TypeDir, Uid: 718322462, Gid: 454177323},
		{Name: "app/file", Typeflag: tar.TypeReg, Uid: 718322462, Gid: 454177323},
		{Name: "app/link", Typeflag: tar.TypeSymlink, Linkname: "file", Uid: 718322462, Gid: 454177323},
		{Name: "app/out", Typeflag: tar.TypeSymlink, Linkname: "/etc/passwd", Uid: 4000000000, Gid: 20},
		{Name: "app/pipe", Typeflag: tar.TypeFifo, Uid: 7, Gid: 70000},
	} {
		header.Mode = 0o755
		fixture.Check(t, writer.WriteHeader(&header))
	}
	fixture.Check(t, writer.Close())
	s := newSite(t)
	s.Set("TINY_PROGRAMS", "tar")
	s.Element("unpacks", site.Files{
		"install.d/app.tar":   archive.String(),
		"install.d/50-unpack": site.Hook(`tar -C /tmp -xf "$(dirname "$0")/app.tar"; mv /tmp/app /app; cp -a /app /copy; chown -h 5:5 /copy/link`),
	})
	// The second build replays the step.
	for range 2 {
		expectOwners(t, s.BuildTar("unpacks"), map[string]string{
			"/app/file": "718322462:454177323", "/app/link": "718322462:454177323", "/app/out": "4000000000:20", "/app/pipe": "7:70000",
			"/copy/out": "4000000000:20", "/copy/link": "5:5", "/etc/passwd": "0:0",
		})
	}
}

func TestSuToAnAccountBeyondTheRange(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Set("TINY_PROGRAMS", "su runuser")
	s.Element("switches", site.Files{
		"extra-data.d/50-pam": site.Hook(`cd "$TMP_MOUNT_PATH"; mkdir etc/pam.d
			cp --parents -t . /usr/lib/*/security/pam_permit.so
			printf '%s required pam_permit.so\n' auth account session >etc/pam.d/other`),
		"install.d/50-su": site.Hook(`
			printf '%s\n' big:x:200000:200000::/home/big:/bin/bash other:x:718322462:100::/home/other:/bin/bash >>/etc/passwd
			printf '%s\n' big:x:200000: team:x:300000:big,other >>/etc/group
			install -d -m 700 -o big -g big /home/big; install -d -m 700 -o other /home/other
			install -m 6755 -o other -g team /dev/null /setuid
			[[ $(su - big -c id) == 'uid=200000(big) gid=200000(big) groups=200000(big),300000(team)' ]]
			su - big -c 'touch file shared; ln -s file link; chown :team shared; ! touch /etc/file && ! ls /home/other'
			exec runuser -u other -- touch /home/other/file`),
		"install.d/60-again": site.Hook(`su - big -c 'echo more >>file; [[ $(stat -c %U link) == big ]]'`),
	})
	for range 2 {
		image := s.BuildTar("switches")
		expectOwners(t, image, map[string]string{
			"/home/big": "200000:200000", "/home/big/file": "200000:200000", "/home/big/link": "200000:200000",
			"/home/big/shared": "200000:300000", "/home/other/file": "718322462:100", "/setuid": "718322462:300000",
		})
		if mode := image["/setuid"].Mode & 0o7777; mode != 0o6755 {
			t.Errorf("the mode of /setuid is %o", mode)
		}
	}
}
