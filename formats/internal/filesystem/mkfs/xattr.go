package mkfs

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/ingot/ingot/formats/tree"
)

// The attributes that hold POSIX ACLs.
const (
	AccessACL  = "system.posix_acl_access"
	DefaultACL = "system.posix_acl_default"
)

// CheckXattr refuses an attribute that Linux would not read back.
func CheckXattr(x tree.Xattr) error {
	const longestName, longestValue = 255, 64 << 10
	namespace, name, _ := strings.Cut(x.Name, ".")
	switch {
	case x.Name == AccessACL || x.Name == DefaultACL:
		if !bytes.HasPrefix(x.Value, []byte{2, 0, 0, 0}) || len(x.Value)%8 != 4 {
			return fmt.Errorf("its attribute %s is not an ACL; set it with setfacl", x.Name)
		}
	case name == "" || !slices.Contains([]string{"user", "trusted", "security"}, namespace):
		return fmt.Errorf("this filesystem cannot keep the attribute %q; remove it", x.Name)
	}
	if len(x.Name) > longestName || len(x.Value) > longestValue {
		return fmt.Errorf("its attribute %q is beyond Linux's limits of %d bytes for a name and %d for a value", x.Name, longestName, longestValue)
	}
	return nil
}
