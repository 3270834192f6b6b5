package faults_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

func TestStarvedFolders(t *testing.T) {
	t.Parallel()
	const (
		full     = "size=4k"
		fill     = `head -c "$FILL" /dev/zero >`
		cacheFix = "--image-cache"
	)
	for _, c := range []struct {
		name, folder, options string
		args                  []string
		// fix is the option that the message must name with the folder.
		fix string
		// outcome is "refused" before any hook, "failed" later, or "built".
		outcome string
	}{
		{"work area full", "tmp", full, []string{"--no-tmpfs"}, "TMP_DIR", "refused"},
		{"work area filling", "tmp", "size=40m", []string{"--no-tmpfs", "fills-image"}, "TMP_DIR", "failed"},
		{"work area out of inodes", "tmp", "nr_inodes=200", []string{"--no-tmpfs", "--no-cache", "many-files"}, "TMP_DIR", "failed"},
		{"work area read-only", "tmp", "ro", nil, "TMP_DIR", "refused"},
		{"work area noexec", "tmp", "noexec", []string{"--no-tmpfs"}, "TMP_DIR", "refused"},
		{"work area nodev", "tmp", "nodev,nosuid", []string{"--no-tmpfs", "uses-devices"}, "", "built"},
		{"unused work area full and noexec", "tmp", full + ",noexec,nodev", []string{"uses-devices"}, "", "built"},
		{"cache full", "cache", full, []string{"uses-devices"}, cacheFix, "built"},
		{"cache full for a hook", "cache", full, []string{"fills-cache"}, cacheFix, "failed"},
		{"cache filling with a disk", "cache", "size=1m", []string{"-t", "qcow2"}, cacheFix, "built"},
		{"cache read-only", "cache", "ro", nil, cacheFix, "refused"},
		{"cache noexec and nodev", "cache", "noexec,nodev", []string{"uses-devices"}, "", "built"},
		{"output full", "out", full, nil, "-o", "refused"},
		{"output filling", "out", "size=1m", nil, "-o", "failed"},
		{"output filling with a disk", "out", "size=1m", []string{"-t", "qcow2"}, "-o", "failed"},
		{"output full for a hook", "out", "size=1m", []string{"fills-output"}, "-o", "failed"},
		{"output read-only", "out", "ro", nil, "-o", "refused"},
		{"output noexec and nodev", "out", "noexec,nodev", nil, "", "built"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, site.New)
			s.Set("FILL", "50M")
			s.Element("fills-image", site.Files{"install.d/50-fill": site.Hook(fill + "/file")})
			s.Element("many-files", site.Files{"install.d/50-fill": site.Hook("touch /file{1..200}")})
			s.Element("fills-cache", site.Files{"root.d/50-fill": site.Hook(fill + `"$DIB_IMAGE_CACHE/file"`)})
			s.Element("fills-output", site.Files{"cleanup.d/50-fill": site.Hook(fill + `"$IMAGE_NAME.initrd"`)})
			s.Element("uses-devices", site.Files{"install.d/50-use": site.Hook("mknod /node c 1 3; head -c 9 /dev/urandom >/dev/null")})
			setup := "mount -t tmpfs -o mode=777," + c.options + " none " + c.folder
			if strings.HasPrefix(c.options, full) {
				setup += "; head -c 4096 /dev/zero >" + c.folder + "/filler"
			}
			// The mount goes with the command, so it is looked at from there.
			const listLeftovers = `"$@"; status=$?; ls -A tmp out | sed 's/^/left: /'; exit $status`
			output, status := onOwnHost(t, s, setup, append([]string{"sh", "-c", listLeftovers, "-"}, tiny(append(c.args, "-o", s.Path("out/image"))...)...)...)

			outcome := "built"
			if status != 0 {
				outcome = map[bool]string{false: "refused", true: "failed"}[strings.Contains(output, "Running hooks")]
			}
			published := strings.Contains(output, "left: image.tar") || strings.Contains(output, "left: image.qcow2")
			if outcome != c.outcome || published != (status == 0) || strings.Contains(output, "left: ingot") {
				t.Errorf("the outcome is %q, want %q with nothing else left:\n%s", outcome, c.outcome, output)
			}
			if c.fix != "" && !hasLineWith(output, s.Path(c.folder), " "+c.fix) {
				t.Errorf("no line names both %s and %s:\n%s", s.Path(c.folder), c.fix, output)
			}
		})
	}
}

func hasLineWith(text, one, other string) bool {
	for line := range strings.Lines(text) {
		if strings.Contains(line, one) && strings.Contains(line, other) {
			return true
		}
	}
	return false
}

// Package download has the cases that take longer, such as a stall.
func TestDownloadSurvivesAnErrorAndADrop(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "9")
		switch requests.Add(1) {
		case 1:
			http.Error(w, "too busy", http.StatusServiceUnavailable)
		case 2:
			_, _ = io.WriteString(w, "the")
		default:
			_, _ = io.WriteString(w, "the whole")
		}
	}))
	defer server.Close()
	s := newSite(t, site.New)
	s.Element("fetches", site.Files{"element-deps": "source-repositories\n", "source-repository-a": "a file /opt/a " + server.URL + "/a\n"})
	if got := s.BuildTar("fetches")["/opt/a"].Content; got != "the whole" {
		t.Errorf("the file holds %q", got)
	}
}

func TestMirrorThatIsDownIsTriedAgainAndNamed(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]http.HandlerFunc{
		"5xx":  func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "too busy", http.StatusServiceUnavailable) },
		"drop": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"stall": func(_ http.ResponseWriter, r *http.Request) {
			<-r.Context().Done()
		},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "5xx" && *seeds < 100 {
				t.Skip("the pauses take minutes; run make test-faults")
			}
			t.Parallel()
			var requests atomic.Int32
			mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasSuffix(r.URL.Path, "/bookworm/InRelease") && strings.Contains(r.UserAgent(), "APT") != (name == "stall") {
					requests.Add(1)
				}
				answer(w, r)
			}))
			defer mirror.Close()
			s := newSite(t, site.New)
			output, status := s.Try("http_proxy=", "DIB_RELEASE=bookworm", "DIB_DISTRIBUTION_MIRROR="+mirror.URL, "DIB_DEBIAN_SECURITY_MIRROR="+mirror.URL,
				"disk-image-create", "-t", "tar", "debian-minimal")
			cause := "Failed to fetch " + mirror.URL
			if name == "stall" {
				cause = "the mirror does not answer: gave up after 3 attempts: " + mirror.URL
			}
			expectFailure(t, output, status, cause, "another mirror with DIB_DISTRIBUTION_MIRROR")
			if requests.Load() < 2 {
				t.Errorf("the mirror was asked %d times", requests.Load())
			}
			s.ExpectNothingLeft()
		})
	}
}
