package imagefs

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/btrfs"
	"github.com/ingot/ingot/internal/text/textfile"
)

// fstabEntry is a line of fstab that mounts a filesystem of a disk.
type fstabEntry struct {
	source, point string
	options       []string
}

var (
	escapedByte = regexp.MustCompile(`\\([0-3][0-7]{2}|x[0-9a-fA-F]{2})`)
	diskSource  = regexp.MustCompile(`^(/dev/|(PART)?(UUID|LABEL)=)`)
	udevLink    = regexp.MustCompile(`^/dev/disk/by-((?:part)?(?:uuid|label))/(.*)`)
	deviceName  = regexp.MustCompile(`^/dev/(?:(?:sd|vd|xvd|hd)a|nvme0n1p?|mmcblk0p?)(\d*)$`)
)

func parseFstab(data []byte) (entries []fstabEntry) {
	for _, line := range textfile.Lines(data) {
		fields := append(strings.Fields(line.Text), "", "", "")
		e := fstabEntry{unescape(fields[0]), path.Clean(unescape(fields[1])), strings.Split(unescape(fields[3]), ",")}
		if diskSource.MatchString(e.source) && path.IsAbs(e.point) && fields[2] != "swap" && !e.has("bind", "rbind") {
			entries = append(entries, e)
		}
	}
	return entries
}

// unescape decodes fstab's \040 and udev's \x20.
func unescape(field string) string {
	return escapedByte.ReplaceAllStringFunc(field, func(escape string) string {
		text, _ := strconv.Unquote(`"` + escape + `"`)
		return text
	})
}

func (e fstabEntry) has(options ...string) bool {
	return slices.ContainsFunc(e.options, func(o string) bool { return slices.Contains(options, o) })
}

func (e fstabEntry) isOptional() bool { return e.has("nofail", "noauto") }

// isOnOtherDrive is meant for an entry that names no volume of the image.
func (e fstabEntry) isOnOtherDrive() bool {
	return path.IsAbs(e.source) && !deviceName.MatchString(e.source) && !udevLink.MatchString(e.source)
}

// names reports whether the entry's source is v.
func (e fstabEntry) names(v *Volume) bool {
	if v.Logical != nil && slices.Contains(v.Logical.Paths(), e.source) {
		return true
	}
	if m := deviceName.FindStringSubmatch(e.source); m != nil {
		number, _ := strconv.Atoi(m[1])
		return v.Logical == nil && number == v.Partition.Number
	}
	tag, value, _ := strings.Cut(e.source, "=")
	if m := udevLink.FindStringSubmatch(e.source); m != nil {
		tag, value = strings.ToUpper(m[1]), m[2]
	}
	if value = strings.Trim(value, `"'`); value == "" {
		return false
	}
	switch tag {
	case "UUID":
		return strings.EqualFold(value, v.FS.UUID)
	case "LABEL":
		return value == v.FS.Label
	case "PARTUUID":
		return strings.EqualFold(value, v.Partition.UUID)
	case "PARTLABEL":
		return value == v.Partition.Label
	}
	return false
}

// top returns the directory of fs that the entry mounts.
func (e fstabEntry) top(fs *diskread.FS) (diskread.ID, error) {
	for _, option := range e.options {
		switch name, value, _ := strings.Cut(option, "="); {
		case fs.Type == "btrfs" && name == "subvol":
			id, err := fs.Lookup(btrfs.TopLevel, value)
			if err != nil {
				return id, fmt.Errorf("subvolume %q: %w", value, err)
			}
			return id, nil
		case fs.Type == "btrfs" && name == "subvolid":
			id, err := strconv.ParseInt(value, 10, 64)
			if id == 0 {
				return btrfs.TopLevel, err
			}
			return btrfs.Subvolume(id), err
		}
	}
	return fs.Root, nil
}
