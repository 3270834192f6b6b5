package applyconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"

	"github.com/ingot/ingot/internal/template/oacfile"
)

func readControl(path string) (oacfile.Control, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return oacfile.Control{}, err
	}
	return oacfile.Parse(path, data, findID)
}

// findID resolves a name or number in the passwd or group database.
func findID(database, name string) (int, error) {
	if id := localID(database, name); id != "" {
		return strconv.Atoi(id)
	}
	// A static binary cannot ask LDAP and the like itself.
	entry, err := exec.Command("getent", "--", database, name).Output()
	if fields := strings.Split(string(entry), ":"); err == nil && len(fields) > 2 {
		return strconv.Atoi(fields[2])
	}
	return -1, fmt.Errorf("%q is not in the %s database; create it first", name, database)
}

func localID(database, name string) string {
	byUser, byGroup := user.Lookup, user.LookupGroup
	if _, err := strconv.Atoi(name); err == nil {
		byUser, byGroup = user.LookupId, user.LookupGroupId
	}
	if database == "group" {
		if group, err := byGroup(name); err == nil {
			return group.Gid
		}
	} else if account, err := byUser(name); err == nil {
		return account.Uid
	}
	return ""
}
