package fat

import (
	"strings"
	"unicode/utf16"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const (
	attrLabel     = 0x08
	attrLongName  = 0x0f
	attrDirectory = 0x10
	deleted       = 0xe5
	lastLongPart  = 0x40
	lowerBase     = 0x08
	lowerSuffix   = 0x10
	maxDirSize    = 65536 * entrySize
	maxLongName   = 260
)

// longNameUnits are the offsets of the UTF-16 units in a long-name entry.
var longNameUnits = []int64{1, 3, 5, 7, 9, 14, 16, 18, 20, 22, 24, 28, 30}

func (r *reader) entries(dir diskread.Extents) (list diskread.Entries, label string) {
	var long []uint16
	var longSum byte
	for _, extent := range dir {
		raw.Require(extent.Offset+extent.Length <= maxDirSize, "directory size")
		b := raw.Read(r.disk, extent.At, extent.Length)
		for at := int64(0); at < b.Len(); at += entrySize {
			switch e := b.Slice(at, entrySize); {
			case e[0] == 0:
				return list, label
			case e[0] == deleted:
			case e[11]&0x3f == attrLongName: // parts come last first
				if e[0]&lastLongPart != 0 {
					long = nil
				}
				long, longSum = append(longNamePart(e), long...), e[13]
				raw.Require(len(long) <= maxLongName, "long name")
				continue
			case e[11]&attrLabel != 0:
				label = e.String(0, 11)
			case long != nil && longSum == checksum(e[:11]):
				list.Add(string(utf16.Decode(long)), diskread.ID{Number: extent.At + at})
			default:
				list.Add(shortName(e), diskread.ID{Number: extent.At + at})
			}
			long = nil
		}
	}
	return list, label
}

func longNamePart(e raw.Bytes) (part []uint16) {
	for _, at := range longNameUnits {
		if e.LE16(at) == 0 {
			break
		}
		part = append(part, uint16(e.LE16(at)))
	}
	return part
}

func checksum(short []byte) (sum byte) {
	for _, c := range short {
		sum = sum>>1 + sum<<7 + c
	}
	return sum
}

func shortName(e raw.Bytes) string {
	field := func(at, n int64, lowerFlag byte) string {
		text := strings.TrimRight(e.String(at, n), " ")
		if e[12]&lowerFlag != 0 {
			return strings.ToLower(text)
		}
		return text
	}
	if suffix := field(8, 3, lowerSuffix); suffix != "" {
		return field(0, 8, lowerBase) + "." + suffix
	}
	return field(0, 8, lowerBase)
}
