package unpack

import (
	"archive/tar"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
)

// The attributes that hold POSIX ACLs.
const (
	AccessACL  = "system.posix_acl_access"
	DefaultACL = "system.posix_acl_default"
)

// aclRecords are the PAX records in which tar --acls writes ACLs as text.
var aclRecords = map[string]string{"SCHILY.acl.access": AccessACL, "SCHILY.acl.default": DefaultACL}

// Tags of linux/posix_acl.h. That of a named entry is twice the owner's.
var aclTags = map[string]uint16{"user": 0x01, "group": 0x04, "mask": 0x10, "other": 0x20}

// ACLEntry is one line of a POSIX ACL.
type ACLEntry struct {
	Tag, Perm uint16
	ID        uint32
}

// Named reports whether the entry is for a given user or group.
func (e ACLEntry) Named() bool { return e.Tag == 2*aclTags["user"] || e.Tag == 2*aclTags["group"] }

// EncodeACL returns an ACL in the form that setxattr takes.
func EncodeACL(acl []ACLEntry) []byte {
	const version = 2 // POSIX_ACL_XATTR_VERSION
	out := binary.LittleEndian.AppendUint32(nil, version)
	for _, e := range acl {
		if !e.Named() {
			e.ID = math.MaxUint32
		}
		out = binary.LittleEndian.AppendUint16(out, e.Tag)
		out = binary.LittleEndian.AppendUint16(out, e.Perm)
		out = binary.LittleEndian.AppendUint32(out, e.ID)
	}
	return out
}

func hasTextACL(h *tar.Header) bool { return h.PAXRecords["SCHILY.acl.access"] != "" }

// parseACL reads entries of the form tag:name:rwx, to which star adds :id.
func parseACL(text string, lookUp func(kind, name string) (uint32, error)) ([]ACLEntry, error) {
	var acl []ACLEntry
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Split(strings.TrimSpace(line), ":")
		entry := ACLEntry{Tag: aclTags[fields[0]]}
		if len(fields) < 3 || entry.Tag == 0 {
			return nil, fmt.Errorf("bad ACL entry %q", line)
		}
		for bit, letter := range "xwr" {
			if strings.ContainsRune(fields[2], letter) {
				entry.Perm |= 1 << bit
			}
		}
		if who := fields[1]; who != "" {
			if len(fields) > 3 {
				who = fields[3]
			}
			id, err := lookUp(fields[0], who)
			if err != nil {
				return nil, err
			}
			entry.Tag, entry.ID = entry.Tag*2, id
		}
		acl = append(acl, entry)
	}
	slices.SortFunc(acl, func(a, b ACLEntry) int { return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.ID, b.ID)) })
	return acl, nil
}

// lookUpID finds a user or group in the tree; the host's would be wrong.
func (w *Writer) lookUpID(kind, name string) (uint32, error) {
	if id, err := strconv.ParseUint(name, 10, 32); err == nil {
		return uint32(id), nil
	}
	database := "/etc/passwd"
	if kind == "group" {
		database = "/etc/group"
	}
	for line := range strings.Lines(w.readSmallFile(database)) {
		if fields := strings.Split(line, ":"); len(fields) > 2 && fields[0] == name {
			id, err := strconv.ParseUint(fields[2], 10, 32)
			return uint32(id), err
		}
	}
	return 0, fmt.Errorf("its ACL names the %s %q, who is not in the tree's %s; pack it with tar --xattrs --xattrs-include='*'", kind, name, database)
}

func (w *Writer) readSmallFile(name string) string {
	place, err := securejoin.SecureJoin(w.root, name)
	if err != nil {
		return ""
	}
	if info, err := os.Lstat(place); err != nil || !info.Mode().IsRegular() || info.Size() > 16<<20 {
		return ""
	}
	data, _ := os.ReadFile(place)
	return string(data)
}
