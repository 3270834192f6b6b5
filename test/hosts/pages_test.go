package hosts_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

func source(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(site.Checkout(), name))
	fixture.Check(t, err)
	return string(content)
}

// codeUnder returns the fenced code in one language between a page's heading and the next.
func codeUnder(t *testing.T, page, heading, language string) (code string) {
	t.Helper()
	_, section, _ := strings.Cut(source(t, page), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(section, -1) {
		code += block[1]
	}
	if code == "" {
		t.Fatalf("%s has no %s code under %q", page, language, heading)
	}
	return code
}

// smallList is a site's images.yaml: one small partitioned qcow2 on the offline base.
const smallList = `
- imagename: small
  elements: [tiny]
  skip-base: true
  environment:
    DIB_BLOCK_DEVICE_CONFIG: |
      - local_loop: {name: image0, size: 48MiB}
      - partitioning:
          base: image0
          label: gpt
          partitions:
            - {name: root, size: 100%, mkfs: {type: ext4, opts: -J size=4, mount: {mount_point: /}}}
`

func TestTheCIGuide(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Run("find", "elements", "-mindepth", "1", "-maxdepth", "1", "!", "-name", "tiny", "-exec", "rm", "-r", "{}", "+")
	s.Write(".", site.Files{"images.yaml": smallList + strings.Replace(smallList, "small", "second", 1)})
	const page = "docs/guides/ci.md"
	s.Run("bash", "-euc", codeUnder(t, page, "Fail early", "sh")+codeUnder(t, page, "Build in parallel", "sh"))
	if made := s.Run("sh", "-c", "echo out/*.qcow2"); made != "out/small.qcow2\n" {
		t.Errorf("the first shard made %s", made)
	}
}

func TestInstalledDocsLinkOnlyToInstalledFiles(t *testing.T) {
	t.Parallel()
	s := site.NewAsRoot(t)
	s.Run(filepath.Join(site.Checkout(), "packaging/ingot/stage-docs"), "doc")
	pages := strings.Fields(s.Run("sh", "-c", "cd doc; find . -name '*.md'"))
	site.Contains(t, s.Run("find", "doc"), "doc/docs/guides/containers.md", "doc/examples/ci/zuul.yaml", "doc/Containerfile")
	for _, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[#)]`).FindAllStringSubmatch(s.Read("doc/"+page), -1) {
			target := filepath.Join(filepath.Dir(page), link[1])
			_, inSource := os.Stat(filepath.Join(site.Checkout(), target))
			if _, err := os.Stat(s.Path("doc/" + target)); err != nil && inSource == nil {
				t.Errorf("%s links to %s, which is not installed", page, target)
			}
		}
	}
}
