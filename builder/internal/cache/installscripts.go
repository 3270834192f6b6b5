package cache

import (
	"bytes"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/store/snapshot"
)

const dpkgInfo = "/var/lib/dpkg/info"

// installScriptNames returns the variables that packages' scripts may have read
// in a step with this effect. It is false if no package manager ran.
func (c *Cache) installScriptNames(diff *snapshot.Diff) (list []string, ran bool) {
	inScripts, inHelpers := names{}, names{}
	for _, node := range diff.Changed {
		switch {
		case node.Mode&unix.S_IFMT != unix.S_IFREG:
		case node.Path == inventory.DpkgStatus:
			ran = true
			// Triggers run the scripts of packages that the step did not install.
			scripts, _ := os.ReadDir(c.tree.Dir + dpkgInfo)
			for _, script := range scripts {
				if slices.Contains([]string{".preinst", ".postinst", ".prerm", ".postrm", ".config"}, path.Ext(script.Name())) {
					text := readText(path.Join(c.tree.Dir, dpkgInfo, script.Name()))
					inScripts.addExpansions(text)
					inHelpers.addWords(text)
				}
			}
		case slices.Contains(inventory.RPMDatabases, path.Dir(node.Path)):
			ran = true
			database, _ := os.ReadFile(c.tree.Dir + node.Path)
			inScripts.addScriptlets(database)
		}
	}
	if !ran {
		return nil, false
	}
	// A script may leave the work to another that its package has brought.
	for _, node := range diff.Changed {
		if node.Mode&unix.S_IFMT == unix.S_IFREG && node.Mode&0o111 != 0 && isScript(c.tree.Dir+node.Path) {
			inHelpers.addWords(readText(c.tree.Dir + node.Path))
		}
	}
	for word := range inHelpers {
		if word == strings.ToUpper(word) && word[0] > '9' && len(word) > 2 && !inScripts[word] && topicOf(word) == unknown {
			inScripts[word] = true
		}
	}
	return slices.Sorted(maps.Keys(inScripts)), true
}

// addScriptlets reads rpm's database as bytes, since it holds scripts as plain text.
func (n names) addScriptlets(database []byte) {
	// SQLite continues a long value after four bytes of the next page.
	const pageSize, link = 4096, 4
	var joined []byte
	for page := range slices.Chunk(database, pageSize) {
		joined = append(joined, page[min(link, len(page)):]...)
	}
	for _, data := range [][]byte{database, joined} {
		for {
			at := bytes.IndexByte(data, '$')
			if at < 0 {
				break
			}
			const longestName = 80
			// Shorter names would mostly be chance, in the database's binary parts.
			if match := expansion.FindSubmatchIndex(data[at:min(at+longestName, len(data))]); match != nil && match[0] == 0 && match[3]-match[2] > 3 {
				n[string(data[at+match[2]:at+match[3]])] = true
			}
			data = data[at+1:]
		}
	}
}

// installScriptsRead returns a test for the variables that count, given the
// sorted names in the install scripts.
func (s *subject) installScriptsRead(named []string) func(variable string) bool {
	// Only a step that installs what third parties list can bring a program that they configure.
	takesLists := s.InImage && s.ignoredPaths() == nil
	return func(variable string) bool {
		if s.configured[variable] && takesLists && !forElements().MatchString(variable) {
			return true
		}
		_, found := slices.BinarySearch(named, variable)
		// Many scripts look at the terminal, only to choose how they talk.
		return found && s.InImage && topicOf(variable) != session && topicOf(variable) != run
	}
}
