package selinux

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/formats/tree"
)

const contextsFile = "/etc/selinux/targeted/contexts/files/file_contexts"

// imageWith returns an image with a file_contexts file for each suffix.
func imageWith(t testing.TB, files map[string]string) rootfs.Root {
	t.Helper()
	root := rootfs.Root(t.TempDir())
	for suffix, content := range files {
		must(t, root.WriteFile(contextsFile+suffix, []byte(content), 0o644))
	}
	return root
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func policyOf(t testing.TB, rules string) *Policy {
	t.Helper()
	p := newPolicy()
	must(t, p.addRules("file_contexts", []byte(rules)))
	return p
}

func TestConfigDecidesWhetherToLabel(t *testing.T) {
	for config, want := range map[string]string{
		"":                                       "labels",
		"SELINUX=enforcing\n":                    "labels",
		"SELINUX= Disabled\r\n":                  "none",
		"SELINUX=permissive\nSELINUX=disabled\n": "labels",
		"SELINUX=maybe\nSELINUX=disabled":        "none",
		"# SELINUX=disabled\n":                   "labels",
		// The node does not understand these two either, and loads its policy.
		" SELINUX=disabled\n":                          "labels",
		"SELINUX=\"disabled\"\n":                       "labels",
		"SELINUXTYPE=mls\n selinuxtype= targeted \r\n": "labels",
		"SELINUX=permissive\nSELINUXTYPE=mls\n":        "none",
		"SELINUX=enforcing\nSELINUXTYPE=mls\n":         "warning",
	} {
		root := imageWith(t, map[string]string{"": "/.* u:r:any\n"})
		if config != "" {
			must(t, root.WriteFile(configFile, []byte(config), 0o644))
		}
		got := "none"
		policy, err := Load(root, func(string) { got = "warning" })
		must(t, err)
		if policy != nil {
			got = "labels"
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", config, got, want)
		}
	}
}

func TestBadRuleIsNamed(t *testing.T) {
	for _, line := range []string{"/alone", "/a -x u:r:t", "/a -d", "/a etc_t", "/with space u:r:t"} {
		_, err := Load(imageWith(t, map[string]string{"": "", ".local": "# mine\n" + line}), nil)
		if err == nil || !strings.Contains(err.Error(), "file_contexts.local:2") {
			t.Errorf("%q gives %v", line, err)
		}
	}
}

func TestSavedFormsReadAlike(t *testing.T) {
	label, err := policyOf(t, "\ufeff/a\t-d  u:r:a\r\n\r\n  # note\r\n").lookup("/a", tree.Directory)
	if label != "u:r:a" || err != nil {
		t.Errorf("got %q, %v", label, err)
	}
}

func TestPatternBeyondGoFailsOnlyWhereItMatters(t *testing.T) {
	for _, source := range []string{`/opt/(?!x).*`, `/opt/(a)\1`, `/opt/a++`, `/opt/(a`} {
		p := policyOf(t, "/.* u:r:any\n"+source+" u:r:odd\n")
		if label, err := p.lookup("/etc/a", tree.Regular); label != "u:r:any" || err != nil {
			t.Errorf("%s: elsewhere got %q, %v", source, label, err)
		}
		if _, err := p.lookup("/opt/a", tree.Regular); err == nil || !strings.Contains(err.Error(), "file_contexts:2") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

// FuzzRules checks that the index and the shortcuts never hide a match.
func FuzzRules(f *testing.F) {
	f.Add(`/usr/(.*/)?lib\.so(/.*)? -- u:r:t`, "/usr/a/lib.so")
	f.Add(`/a/?b{0,2}(?i)c u:r:t`, "/aC")
	f.Fuzz(func(t *testing.T, rules, path string) {
		p := newPolicy()
		if p.addRules("rules", []byte(rules)) != nil || p.count != 1 {
			return
		}
		for _, list := range p.below {
			r := list[0]
			if r.compile() != nil || strings.Contains(r.source, "|") {
				return
			}
			want := ""
			if r.covers("--") && r.compiled.MatchString(widen(path)) {
				want = r.label
			}
			if got, err := p.lookup(path, tree.Regular); got != want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
	})
}

// BenchmarkLabel has rules of the shapes that distributions use, one in twenty
// with a wildcard right after /usr.
func BenchmarkLabel(b *testing.B) {
	shapes := []string{`/usr/bin/tool%d --`, `/var/lib/app%d(/.*)?`, `/usr/lib/app%d/.*\.so(\.[^/]*)* --`, `/etc/app%d\.conf.*`}
	var rules strings.Builder
	rules.WriteString("/.* u:r:default_t\n/usr/.* u:r:usr_t\n")
	for i := range 6000 {
		shape := shapes[i%len(shapes)]
		if i%20 == 0 {
			shape = `/usr/(.*/)?plugin%d(/.*)?`
		}
		fmt.Fprintf(&rules, shape+" u:r:type%[1]d_t\n", i)
	}
	for b.Loop() {
		t := &tree.Tree{Entries: make([]tree.Entry, 50_000)}
		for i := range t.Entries {
			t.Entries[i].Path = fmt.Sprintf("/usr/lib/app%d/kernel/drivers/file%d.so", i/10, i)
		}
		must(b, policyOf(b, rules.String()).Label(t, nil))
	}
}
