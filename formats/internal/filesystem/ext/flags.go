package ext

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/ingot/ingot/formats/tree"
)

var flagsInStat = regexp.MustCompile(`(?m)^Inode: (\d+) .* Flags: 0x([0-9a-f]+)$`)

// setFlags adds chattr's flags. They share a field with the flags that say how
// content is stored, and debugfs can only replace the whole field.
func (f *fixer) setFlags(ctx context.Context) error {
	var flagged []*tree.Entry
	var query script
	for _, e := range f.Content.Entries {
		if e.Flags != 0 {
			flagged = append(flagged, e)
			query.add("stat <%d>", f.inodes[e.Path].number)
		}
	}
	if len(flagged) == 0 {
		return nil
	}
	var output bytes.Buffer
	if err := f.runScript(ctx, &query, &output); err != nil {
		return err
	}
	found := flagsInStat.FindAllStringSubmatch(output.String(), -1)
	if len(found) != len(flagged) {
		return fmt.Errorf("debugfs gave the flags of %d files, not %d", len(found), len(flagged))
	}
	for i, e := range flagged {
		flags, err := strconv.ParseUint(found[i][2], 16, 32)
		if err != nil {
			return err
		}
		f.add("sif <%s> flags %d", found[i][1], uint32(flags)|e.Flags)
	}
	return nil
}
