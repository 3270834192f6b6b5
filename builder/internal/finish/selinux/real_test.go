//go:build slow

package selinux

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/formats/tree"
)

// example returns a random text that a pattern matches.
func example(re *syntax.Regexp, random *rand.Rand) string {
	subs := re.Sub
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar:
		return []string{"x", "x", ".", "/"}[random.IntN(4)]
	case syntax.OpCharClass:
		return string(min(re.Rune[len(re.Rune)-1], 'z'))
	case syntax.OpAlternate:
		return example(subs[random.IntN(len(subs))], random)
	case syntax.OpQuest:
		subs = subs[:random.IntN(2)]
	case syntax.OpStar, syntax.OpPlus:
		subs = slices.Repeat(subs, 1+random.IntN(3))
	default:
	}
	var text strings.Builder
	for _, sub := range subs {
		text.WriteString(example(sub, random))
	}
	return text.String()
}

// throughLink reports whether the host would resolve path to another.
func throughLink(path string) bool {
	for ; path != "/"; path = filepath.Dir(path) {
		if _, err := os.Readlink(path); err == nil {
			return true
		}
	}
	return false
}

// TestRealPolicy judges a distribution's rules, on examples of each and on some of the host's files.
func TestRealPolicy(t *testing.T) {
	contexts := os.Getenv("FILE_CONTEXTS")
	if contexts == "" {
		t.Skip("set FILE_CONTEXTS to the path of a policy's file_contexts")
	}
	files := map[string]string{}
	for _, suffix := range []string{"", ".homedirs", ".local", ".subs", ".subs_dist"} {
		if content, err := os.ReadFile(contexts + suffix); err == nil {
			files[suffix] = string(content)
		}
	}
	root := imageWith(t, files)
	policy, err := readPolicy(root, contextsFile)
	must(t, err)

	random, unique := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	rules := slices.Concat(slices.Concat(slices.Collect(maps.Values(policy.exact))...), slices.Concat(slices.Collect(maps.Values(policy.below))...))
	slices.SortFunc(rules, func(a, b *rule) int { return a.rank - b.rank })
	for _, r := range rules {
		parsed, err := syntax.Parse(anchor(r.source), syntax.Perl)
		must(t, err)
		for range 2 {
			unique[filepath.Join("/", example(parsed.Simplify(), random))] = true
		}
	}
	host := &tree.Tree{}
	must(t, filepath.WalkDir("/usr", func(path string, _ fs.DirEntry, _ error) error {
		host.Entries = append(host.Entries, tree.Entry{Path: path})
		if len(host.Entries)%50 == 0 {
			unique[path] = true
		}
		return nil
	}))
	start := time.Now()
	must(t, policy.Label(host, nil))
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(unique)), throughLink)
	t.Logf("%d rules label %d files in %s; judging %d paths", policy.count, len(host.Entries), time.Since(start), len(paths))
	judge(t, root, paths)
}
