package hosts_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

func TestEachCommitHasItsOwnVersion(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Write("clone", site.Files{"packaging/version": source(t, "packaging/version")})
	versions := strings.Fields(s.Run("bash", "-euc", `cd clone; packaging/version
		commit() { git -c user.name=test -c user.email=test@example.invalid commit --quiet --allow-empty -m "$1"; packaging/version; }
		git init --quiet --initial-branch main; git add .; commit one; git tag nightly; commit two
		git tag v1.2.0; packaging/version; commit three; echo >>packaging/version; packaging/version`))
	want := regexp.MustCompile(`^v0.0.0-1-g\w{12} v0.0.0-2-g\w{12} v1.2.0 v1.2.0-1-g\w{12} v1.2.0-1-g\w{12}-dirty$`)
	if !want.MatchString(strings.Join(versions, " ")) {
		t.Errorf("the versions are %q", versions)
	}
}
