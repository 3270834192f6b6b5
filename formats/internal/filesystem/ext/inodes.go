package ext

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/ingot/ingot/formats/tree"
)

const rootInode = 2

// inode is a file as mke2fs left it.
type inode struct {
	number, mode, uid, gid uint32
	size                   int64
}

// findInodes returns the inode of every path, listing the directories one
// depth at a time.
func (w *writer) findInodes(ctx context.Context) (map[string]inode, error) {
	var levels [][]string
	for _, e := range w.Content.Entries {
		if e.Type != tree.Directory {
			continue
		}
		depth := strings.Count(strings.TrimSuffix(e.Path, "/"), "/")
		for depth >= len(levels) {
			levels = append(levels, nil)
		}
		levels[depth] = append(levels[depth], e.Path)
	}
	inodes := make(map[string]inode, len(w.Content.Entries))
	inodes["/"] = inode{number: rootInode}
	for _, directories := range levels {
		var list script
		for _, dir := range directories {
			list.add("ls -p <%d>", inodes[dir].number)
		}
		var output bytes.Buffer
		if err := w.runScript(ctx, &list, &output); err != nil {
			return nil, err
		}
		if err := readListings(output.String(), directories, inodes); err != nil {
			return nil, err
		}
	}
	return inodes, nil
}

// readListings parses lines of /inode/mode/uid/gid/name/size/. It splits at
// slashes, the one thing that a name cannot hold. Each listing starts with ".".
func readListings(output string, directories []string, inodes map[string]inode) error {
	const fieldsPerLine = 7 // with the text before the line
	fields, current := strings.Split(output, "/"), -1
	for ; len(fields) > fieldsPerLine; fields = fields[fieldsPerLine:] {
		found, err := readInode(fields[1:fieldsPerLine])
		name := fields[5]
		if name == "." {
			current++
		}
		if err != nil || current < 0 || current >= len(directories) {
			return fmt.Errorf("debugfs listed %q, which makes no sense", strings.Join(fields[:fieldsPerLine], "/"))
		}
		if found.number != 0 && name != ".." {
			inodes[path.Join(directories[current], name)] = found
		}
	}
	return nil
}

func readInode(fields []string) (inode, error) {
	var numbers [4]uint32
	for i, base := range []int{10, 8, 10, 10} {
		n, err := strconv.ParseInt(fields[i], base, 64) // large ids are printed as negative
		if err != nil {
			return inode{}, err
		}
		numbers[i] = uint32(n)
	}
	size, _ := strconv.ParseInt(fields[5], 10, 64) // empty for a directory
	return inode{number: numbers[0], mode: numbers[1], uid: numbers[2], gid: numbers[3], size: size}, nil
}
