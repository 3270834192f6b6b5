package tarball

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/ingot/ingot/formats/tree"
)

// The layout of an ACL attribute, from the kernel's posix_acl_xattr.h.
const (
	aclVersion    = 2
	aclHeaderSize = 4
	aclEntrySize  = 8
)

var aclTags = map[uint16]struct {
	word  string
	named bool
}{
	0x01: {"user", false},
	0x02: {"user", true},
	0x04: {"group", false},
	0x08: {"group", true},
	0x10: {"mask", false},
	0x20: {"other", false},
}

// keywordEscaper follows GNU tar's xattr_encode_keyword.
var keywordEscaper = strings.NewReplacer("%", "%25", "=", "%3D")

// records returns the PAX records that carry a file's attributes.
func records(xattrs []tree.Xattr, xattrsOnly bool) (map[string]string, error) {
	if len(xattrs) == 0 {
		return nil, nil
	}
	records := map[string]string{}
	for _, x := range xattrs {
		if xattrsOnly {
			records["SCHILY.xattr."+x.Name] = string(x.Value)
			continue
		}
		records["SCHILY.xattr."+keywordEscaper.Replace(x.Name)] = string(x.Value)
		var err error
		switch x.Name {
		case "system.posix_acl_access":
			records["SCHILY.acl.access"], err = aclText(x.Value)
		case "system.posix_acl_default":
			records["SCHILY.acl.default"], err = aclText(x.Value)
		case "security.selinux":
			records["RHT.security.selinux"] = strings.TrimRight(string(x.Value), "\x00")
		}
		if err != nil {
			return nil, fmt.Errorf("attribute %s: %w", x.Name, err)
		}
	}
	return records, nil
}

// aclText spells an ACL as getfacl --numeric does.
func aclText(value []byte) (string, error) {
	le := binary.LittleEndian
	if len(value)%aclEntrySize != aclHeaderSize || le.Uint32(value) != aclVersion {
		return "", errors.New("not a version 2 ACL")
	}
	var text strings.Builder
	for entry := value[aclHeaderSize:]; len(entry) > 0; entry = entry[aclEntrySize:] {
		tag, known := aclTags[le.Uint16(entry)]
		if !known {
			return "", fmt.Errorf("unknown ACL tag %#x", le.Uint16(entry))
		}
		id, rights := "", []byte("rwx")
		if tag.named {
			id = fmt.Sprint(le.Uint32(entry[4:]))
		}
		for i := range rights {
			if le.Uint16(entry[2:])&(4>>i) == 0 {
				rights[i] = '-'
			}
		}
		fmt.Fprintf(&text, "%s:%s:%s\n", tag.word, id, rights)
	}
	return text.String(), nil
}
