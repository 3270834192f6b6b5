package ingottool_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
)

// makeOrigin makes a repository whose file "f" says which ref it is from, and an archive.
const makeOrigin = `
git() { command git -c user.name=n -c user.email=n@example.org "$@"; }
commit() { echo "$1" >f; git add f; git commit -qm "$1"; }
git init -q -b main repo; cd repo
commit tag; git tag -am v1 v1
git checkout -qb stable/1; commit branch
git checkout -q --detach; commit review; git update-ref refs/changes/1/1 HEAD
git checkout -q main; commit main
git update-server-info; cd ..
git clone -q --depth 1 --no-local repo shallow; git -C shallow checkout -q --detach; (cd shallow; commit detached)
mkdir -p pkg-1.0/sub; echo tar >pkg-1.0/sub/f; echo top >README; tar --owner 1234 -czf pkg.tgz pkg-1.0 README`

func newOrigin(t *testing.T) *build {
	origin := newBuild(t, nil, "")
	origin.onHost(makeOrigin).expect(t, 0)
	return origin
}

func fetching(t *testing.T, origin *build, list string, env ...string) *build {
	return newBuild(t, fixture.Files{"a/source-repository-a": list}, "source-repositories a", append(env, "ORIGIN="+origin.work)...)
}

func TestGitRefs(t *testing.T) {
	origin := newOrigin(t)
	commit := strings.TrimSpace(origin.onHost("git -C repo rev-parse stable/1").output)
	list := "\ufeff# comment\r\n\r\n" + `shallow git /src/shallow "$ORIGIN/shallow" HEAD # why`
	want := fixture.Files{"src/=0755": "", "src/shallow/f": "detached\n"}
	for i, ref := range [][2]string{
		{"", "main"}, {"*", "main"}, {"stable/1", "branch"}, {"origin/stable/1", "branch"},
		{"v1", "tag"}, {"refs/changes/1/1", "review"}, {commit[:10], "branch"},
	} {
		list += fmt.Sprintf("\r\nr%d git /src/%[1]d/ \"$ORIGIN/repo\" %s", i, ref[0])
		want[fmt.Sprintf("src/%d/f=0644", i)] = ref[1] + "\n"
	}
	b := fetching(t, origin, list, "GIT_DIR=/nowhere")
	fixture.Files{".gitconfig": "[core]\nautocrlf = true\n"}.Write(t, b.work)
	b.run()
	want.Expect(t, b.image)
	b.onHost(`unset GIT_DIR; rm .gitconfig; cd "$TMP_MOUNT_PATH/src"; git -C 4 describe --dirty; git -C 4 status -s; git -C 4 fsck --no-dangling
		git -C 1 branch --format '%(refname:short)'; git -C 2 branch --format '%(refname:short)'
		find . -type f -links +1; ! grep -rl ingot-v1 .`).expectOutput(t, "v1\nmain\nstable/1\nfetch_stable/1\nmain\n")
	b.onHost(`cat "my image.d/dib-manifests/dib-manifest-git-my image"`).expect(t, 0, "r2 git /src/2/ "+origin.work+"/repo "+commit+"\n")
}

func TestArchivesFilesAndOverrides(t *testing.T) {
	origin := newOrigin(t)
	b := fetching(t, origin, `
		inner tar /opt/inner "file://$ORIGIN/pkg.tgz"
		whole tar /opt/whole "$ORIGIN/pkg.tgz" .
		part tar /opt/part "$ORIGIN/pkg.tgz" pkg-1.0/sub
		one file "/opt/a file" "file://$ORIGIN/README"
		into file /etc "file://$ORIGIN/README"
		my-app.x tar /opt/app nowhere
		based git /opt/based file://unused/~me/repo v1
		based git /opt/based file://unused/~me/repo v1
		skipped git /opt/skipped nowhere
		packaged package`,
		"DIB_REPOTYPE_my_app_x=git", "DIB_REPOLOCATION_my_app_x="+origin.work+"/repo", "DIB_REPOREF_my_app_x=stable/1",
		"DIB_GITREPOBASE="+origin.work, "DIB_INSTALLTYPE_skipped=package")
	b.run()
	fixture.Files{
		"opt/inner/sub/f": "tar\n", "opt/inner/README": fixture.Absent, "opt/whole/README": "top\n", "opt/part/f": "tar\n",
		"opt/a file=0600": "top\n", "etc/README": "top\n", "opt/app/f": "branch\n", "opt/based/f": "tag\n", "opt/skipped": fixture.Absent,
		"etc/dib-source-repositories": "/opt/inner\n/opt/whole\n/opt/part\n/opt/a file\n/etc\n/opt/app\n/opt/based\n",
	}.Expect(t, b.image)
	b.onHost(`stat -c %u "$TMP_MOUNT_PATH/opt/part/f"`).expectOutput(t, fmt.Sprintln(os.Getuid()))
}

func TestBadListsFailBeforeAnythingIsFetched(t *testing.T) {
	origin := newOrigin(t)
	list := "ok git /ok \"$ORIGIN/repo\"\na gti /a x\nb git b x\nc git /c $UNSET\nd file /d x?a=1&token=hunter2\ne git /ok other\nf\n"
	b := fetching(t, origin, list)
	got := b.try()
	got.expect(t, 1, "source-repository-a:2: a: unknown type", "-a:3: b: the third word", "-a:4:", "UNSET", "-a:5:",
		"-a:6: e: source-repository-a:1 puts another", "-a:7: expected NAME")
	if strings.Contains(got.output, "hunter2") {
		t.Errorf("the token is in the log: %s", got.output)
	}
	fixture.Files{"ok": fixture.Absent}.Expect(t, b.image)
	fetching(t, origin, list, "NO_SOURCE_REPOSITORIES=1").run()
	fetching(t, origin, `a git /a "$ORIGIN/repo" nope`).try().expect(t, 1, "source-repository-a:1: a: ref nope not found")
}

func TestParallelAndOfflineBuildsShareACacheWithoutCredentials(t *testing.T) {
	origin := newOrigin(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.FileServer(http.Dir(origin.work)).ServeHTTP(w, r)
	}))
	defer server.Close()
	const list = "a git /a $SERVER/repo/.git main\nb tar /b $SERVER/pkg.tgz\n"
	env := []string{"DIB_IMAGE_CACHE=" + t.TempDir(), "SERVER=" + strings.Replace(server.URL, "//", "//me:hunter2@", 1)}
	check := func(b *build, got result, status int) {
		got.expect(t, status)
		b.onHost(`echo "$1" >log; ! grep -rl hunter2 . "$DIB_IMAGE_CACHE"`, got.output).expectOutput(t, "")
	}

	builds, results := make([]*build, 4), make([]result, 4)
	var running sync.WaitGroup
	for i := range builds {
		builds[i] = fetching(t, origin, list, env...)
		running.Go(func() { results[i] = builds[i].try() })
	}
	running.Wait()
	for i, b := range builds {
		check(b, results[i], 0)
		fixture.Files{"a/f": "main\n", "b/sub/f": "tar\n"}.Expect(t, b.image)
	}
	missing := fetching(t, origin, "a git /a $SERVER/none", env...)
	check(missing, missing.try(), 1)

	origin.onHost(`cd repo; git reset -q --hard v1; git update-server-info
		for cache in "$1"/*/*/git-*/; do touch "$cache/refs/heads/main.lock"; done`, strings.TrimPrefix(env[0], "DIB_IMAGE_CACHE=")).expect(t, 0)
	moved := fetching(t, origin, list, env...)
	moved.run()
	server.Close()
	offline := fetching(t, origin, list, append(env, "DIB_OFFLINE=1")...)
	offline.run()
	for _, b := range []*build{moved, offline} {
		fixture.Files{"a/f": "tag\n", "b/sub/f": "tar\n"}.Expect(t, b.image)
	}
}
