package snapshot

import "golang.org/x/sys/unix"

// noteAuthor must be called before node takes the place of what was known.
func (t *Tracker) noteAuthor(node *tracked) {
	if old := t.known[node.Path]; old != nil && old.is(unix.S_IFREG) && old.Content.Hash == node.Content.Hash {
		node.author = old.author
	} else if t.Author != nil {
		node.author = t.Author(node.changed)
	}
}

// Authors maps the path of each regular file to what Author said when its
// content last changed.
func (t *Tracker) Authors() map[string]string {
	authors := make(map[string]string, len(t.known))
	for path, node := range t.known {
		if node.is(unix.S_IFREG) {
			authors[path] = node.author
		}
	}
	return authors
}
