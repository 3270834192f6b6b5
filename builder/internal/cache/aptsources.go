package cache

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/internal/text/textfile"
)

// aptIndexes returns the folder of each remote source's Release file.
func aptIndexes(root rootfs.Root) []string {
	const parts = "/etc/apt/sources.list.d"
	files := []string{"/etc/apt/sources.list"}
	dir, _ := root.Follow(parts)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		files = append(files, parts+"/"+entry.Name())
	}
	var urls []string
	for _, name := range files {
		content, _ := root.ReadFile(name)
		switch {
		case strings.HasSuffix(name, ".list"):
			urls = append(urls, oneLineSources(content)...)
		case strings.HasSuffix(name, ".sources"):
			urls = append(urls, deb822Sources(content)...)
		}
	}
	// A source in the image is part of the tree.
	urls = slices.DeleteFunc(urls, func(url string) bool { return strings.HasPrefix(url, "file:") || strings.HasPrefix(url, "copy:") })
	slices.Sort(urls)
	return slices.Compact(urls)
}

var oneLineSource = regexp.MustCompile(`^deb(?:-src)?\s+(?:\[[^\]]*\]\s*)?(\S+)\s+(\S+)`)

func oneLineSources(content []byte) (urls []string) {
	for _, line := range textfile.Lines(content) {
		if match := oneLineSource.FindStringSubmatch(line.Text); match != nil {
			urls = append(urls, indexFolder(match[1], match[2]))
		}
	}
	return urls
}

// aptFalse is what apt's StringToBool reads as false.
var aptFalse = regexp.MustCompile(`(?i)^(no|false|without|off|disable|0)$`)

func deb822Sources(content []byte) (urls []string) {
	for stanza := range strings.SplitSeq(string(textfile.Clean(content)), "\n\n") {
		fields := map[string][]string{}
		var key string
		for line := range strings.Lines(stanza) {
			value := line
			if line[0] == '#' {
				continue
			} else if line[0] != ' ' && line[0] != '\t' {
				key, value, _ = strings.Cut(line, ":")
				key = strings.ToLower(key)
			}
			fields[key] = append(fields[key], strings.Fields(value)...)
		}
		if aptFalse.MatchString(strings.Join(fields["enabled"], " ")) {
			continue
		}
		for _, uri := range fields["uris"] {
			for _, suite := range fields["suites"] {
				urls = append(urls, indexFolder(uri, suite))
			}
		}
	}
	return urls
}

func indexFolder(uri, suite string) string {
	uri = strings.TrimSuffix(uri, "/") + "/"
	if strings.HasSuffix(suite, "/") {
		return uri + strings.TrimLeft(suite, "./")
	}
	return uri + "dists/" + suite + "/"
}
