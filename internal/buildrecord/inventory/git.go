package inventory

import (
	"path"
	"regexp"
	"strings"

	"github.com/ingot/ingot/internal/fetch/download"
)

var (
	commitID = regexp.MustCompile(`^[0-9a-f]{40}(?:[0-9a-f]{24})?$`)
	// originURL finds the first url in the section of the remote "origin".
	originURL = regexp.MustCompile(`(?ms)^\[remote "origin"\][^\[]*?^\s*url\s*=\s*([^\n]*)`)
	// manifestLine is NAME git PATH URL COMMIT, where the path may hold spaces.
	manifestLine = regexp.MustCompile(`(?m)^(\S+) git (/.*) (\S+) ([0-9a-f]{40,64})$`)
)

func checkout(gitDir string, read ReadFile) []Extra {
	commit := resolveHead(gitDir, read)
	if !commitID.MatchString(commit) {
		return nil
	}
	e := Extra{Kind: Git, Name: path.Base(path.Dir(gitDir)), Version: commit, Path: path.Dir(gitDir)}
	config, _ := read(gitDir + "/config")
	if m := originURL.FindSubmatch(config); m != nil {
		e.URL = download.Redact(strings.Trim(string(m[1]), "\" \t\r"))
	}
	return []Extra{e}
}

func resolveHead(gitDir string, read ReadFile) string {
	text := func(name string) string {
		content, _ := read(gitDir + "/" + name)
		return strings.TrimSpace(string(content))
	}
	ref, isBranch := strings.CutPrefix(text("HEAD"), "ref: ")
	if !isBranch {
		return ref
	}
	if commit := text(ref); commit != "" {
		return commit
	}
	for line := range strings.SplitSeq(text("packed-refs"), "\n") {
		if commit, name, _ := strings.Cut(line, " "); name == ref {
			return commit
		}
	}
	return ""
}

// listedCheckouts reads the manifest of source-repositories, which outlives a
// .git folder that an element removes.
func listedCheckouts(manifest string, read ReadFile) (extras []Extra) {
	content, _ := read(manifest)
	for _, m := range manifestLine.FindAllStringSubmatch(string(content), -1) {
		extras = append(extras, Extra{Kind: Git, Name: m[1], Path: path.Clean(m[2]), URL: download.Redact(m[3]), Version: m[4]})
	}
	return extras
}
