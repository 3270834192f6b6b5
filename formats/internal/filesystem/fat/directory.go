package fat

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/ingot/ingot/formats/tree"
)

const (
	slotBytes         = 32
	maxDirectoryBytes = 65536 * slotBytes

	attrVolumeID  = 0x08
	attrLongName  = 0x0f
	attrDirectory = 0x10
	attrArchive   = 0x20

	lastLongEntry = 0x40
)

// unitOffsets are where a long name's slot keeps its 13 UTF-16 units.
var unitOffsets = []int{1, 3, 5, 7, 9, 14, 16, 18, 20, 22, 24, 28, 30}

var (
	shortName    = regexp.MustCompile(`^[-A-Za-z0-9_~]{1,8}(\.[-A-Za-z0-9_~]{1,3})?$`)
	notInAliases = regexp.MustCompile(`[^-A-Z0-9_]`)
	notInNames   = regexp.MustCompile(`[\x00-\x1f"*:<>?\\|]`)
)

// name is how a directory spells one name.
type name struct {
	short string // 11 bytes
	long  []byte // the slots before the short one, if any
}

func checkName(base string) error {
	switch {
	case !utf8.ValidString(base):
		return errors.New("a name that is not UTF-8")
	case notInNames.MatchString(base):
		return fmt.Errorf("a name with %q in it", notInNames.FindString(base))
	case strings.HasSuffix(base, "."), strings.HasSuffix(base, " "):
		return errors.New("a name that ends in a dot or space")
	}
	return nil
}

func encodeNames(entries []*tree.Entry) ([]name, error) {
	// Aliases avoid every real name, even those that come later.
	taken := map[string]string{}
	for _, e := range entries {
		base := path.Base(e.Path)
		if other, clash := taken[strings.ToUpper(base)]; clash {
			return nil, fmt.Errorf("FAT cannot tell %q from %q; rename one", other, base)
		}
		taken[strings.ToUpper(base)] = base
	}
	names := make([]name, len(entries))
	aliases := 0
	for i, e := range entries {
		base := path.Base(e.Path)
		short := strings.ToUpper(base)
		for !shortName.MatchString(base) && taken[short] != "" {
			aliases++
			short = alias(base, aliases)
		}
		stem, extension, _ := strings.Cut(short, ".")
		names[i].short = fmt.Sprintf("%-8s%-3s", stem, extension)
		if short != base {
			names[i].long = longSlots(base, names[i].short)
		}
	}
	return names, nil
}

// alias returns a short name such as GRUBX6~1.EFI.
func alias(base string, number int) string {
	clean := func(text string, most int) string {
		text = notInAliases.ReplaceAllString(strings.ToUpper(text), "")
		return text[:min(len(text), most)]
	}
	extension, tail := path.Ext(base), fmt.Sprint("~", number)
	stem := clean(strings.TrimSuffix(base, extension), 8-len(tail)) + tail
	return strings.TrimSuffix(stem+"."+clean(extension, 3), ".")
}

func longSlots(base, short string) []byte {
	var checksum byte
	for _, c := range []byte(short) {
		checksum = checksum<<7 + checksum>>1 + c
	}
	units := utf16.Encode([]rune(base))
	for padding := uint16(0); len(units)%len(unitOffsets) != 0; padding = 0xffff {
		units = append(units, padding)
	}
	var slots []byte
	for part := range slices.Chunk(units, len(unitOffsets)) {
		next := make([]byte, slotBytes)
		next[0], next[11], next[13] = byte(len(slots)/slotBytes+1), attrLongName, checksum
		for i, unit := range part {
			le.PutUint16(next[unitOffsets[i]:], unit)
		}
		slots = append(next, slots...)
	}
	slots[0] |= lastLongEntry
	return slots
}

func slot(short string, attributes byte, cluster, size uint32, modified time.Time) []byte {
	date, clock := encodeTime(modified)
	b := append([]byte(short), attributes, 0, 0)
	// Created, accessed, the cluster's high half, modified, and its low half.
	for _, field := range []uint16{clock, date, date, uint16(cluster >> 16), clock, date, uint16(cluster)} {
		b = le.AppendUint16(b, field)
	}
	return le.AppendUint32(b, size)
}

// encodeTime gives UTC, within the years that FAT has.
func encodeTime(t time.Time) (date, clock uint16) {
	switch t = t.UTC(); {
	case t.Year() < 1980:
		t = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
	case t.Year() > 2107:
		t = time.Date(2107, 12, 31, 23, 59, 59, 0, time.UTC)
	}
	return uint16((t.Year()-1980)<<9 | int(t.Month())<<5 | t.Day()), uint16(t.Hour()<<11 | t.Minute()<<5 | t.Second()/2)
}
