package library_test

import (
	"path/filepath"
	"testing"

	"github.com/ingot/ingot/internal/testkit/judge"
	"github.com/ingot/ingot/internal/testkit/site"
)

// The disk is a file, so a function stands in for blockdev. sfdisk is real.
func TestGrowvolsFindsTheRoomBeforeAConfigDrive(t *testing.T) {
	const script = `set -eu; PATH+=:/usr/sbin; MiB=$((1 << 20)) GiB=$((1 << 30)) disk=$2
		source <(sed -n '/^find_room()/,/^}/p' "$1")
		blockdev() { [[ $1 == --getss ]] && echo 512 || echo $((8 * GiB)); }
		truncate -s 8G "$disk"
		tr ';' '\n' <<<"$3" | sfdisk --quiet "$disk" >/dev/null 2>&1
		find_room
		echo "$new_number: $((room / MiB)) MiB, $bounds"`
	for table, want := range map[string]string{
		"label: gpt;1MiB,1GiB":                               "2: 7166 MiB, start=2099200,",
		"label: gpt;1MiB,1GiB;8127MiB,64MiB":                 "3: 7102 MiB, start=2099200,",
		"label: dos;8128MiB,64MiB;1MiB,1GiB":                 "3: 7103 MiB, start=2099200,",
		"label: gpt;1MiB,1GiB;8127MiB,64MiB;1025MiB,7102MiB": "4: 0 MiB",
	} {
		growvols := filepath.Join(site.Checkout(), "elements/library/growvols/static/usr/local/sbin/growvols")
		site.Contains(t, judge.Run(t, "bash", "-c", script, "-", growvols, t.TempDir()+"/disk", table), want)
	}
}
