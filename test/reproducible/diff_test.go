package reproducible_test

import (
	"encoding/json"
	"testing"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/testkit/site"
)

const wantedDiff = `Packages (3):
  + extra (all) 3
  - gone (all) 2
  ~ newer (all) 1.0 -> 1.1
Files (8):
  + "/etc/new\nline"
  ~ /etc/content (content)
  ~ /etc/kind (type)
  ~ /etc/link (target)
  ~ /etc/node (device)
  - /etc/old
  ~ /etc/rights (mode, owner)
  ~ /var/lib/dpkg/status (content)
`

func TestDiff(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Element("packaged", packaged)
	s.Element("varied", site.Files{"install.d/60-files": site.Hook(`cd /etc; touch rights; eval "$FILES"`)})
	build := func(name, packages, files string) {
		s.Run("PACKAGES="+packages, "FILES="+files, "disk-image-create", "-n", "-t", "tar", "-o", name, "tiny", "packaged", "varied")
	}
	build("old", "kept=1 newer=1.0 gone=2", `echo a >content; touch old kind; ln -s a link; mknod node c 1 3`)
	build("new one", "kept=1 newer=1.1 extra=3", `echo b >content; touch $'new\nline'; mkdir kind; ln -s b link; mknod node c 1 5; chmod 600 rights; chown 7 rights`)

	// A copy has no record beside it and is read itself, so it vouches for the records.
	s.Run("cp", "old.tar", "copy.tar")
	for _, names := range [][2]string{{"old", "new one"}, {"copy.tar", "new one.tar"}, {"old.d/", "new one.tar"}} {
		if output, status := s.Try("ingot", "diff", names[0], names[1]); status != 1 || output != wantedDiff {
			t.Errorf("%q gave status %d and:\n%s", names, status, output)
		}
	}
	if output := s.Run("ingot", "diff", "--times", "old.d", "copy.tar"); output != "" {
		t.Errorf("a build differs from itself:\n%s", output)
	}

	output, _ := s.Try("ingot", "diff", "--json", "old", "new one")
	var parsed struct {
		Packages []inventory.PackageChange
		Files    []inventory.FileChange
	}
	if err := json.Unmarshal([]byte(output), &parsed); err != nil || len(parsed.Packages) != 3 || len(parsed.Files) != 8 {
		t.Errorf("the JSON gave %v:\n%s", err, output)
	}

	s.Write(".", site.Files{"cut.tar": s.Read("old.tar")[:100_000]})
	for name, want := range map[string]string{"missing": "missing has no record", "cut.tar": "cut.tar: it is not a whole tar file"} {
		output, status := s.Try("ingot", "diff", "old", name)
		if site.Contains(t, output, want); status != 2 {
			t.Errorf("%s gave status %d", name, status)
		}
	}
}
