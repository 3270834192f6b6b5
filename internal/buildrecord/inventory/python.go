package inventory

import (
	"bufio"
	"bytes"
	"net/textproto"
	"path"
	"slices"
	"strings"
)

// longestLicenseName tells a name from a licence's whole text, which many
// packages put in the same field.
const longestLicenseName = 80

// pythonPackage reads the metadata that an installer left at the path info.
func pythonPackage(info, metadata string, read ReadFile) []Extra {
	isInfo := slices.Contains([]string{".dist-info", ".egg-info"}, path.Ext(info))
	if !isInfo || !isOutsideDistribution(path.Dir(info), read) {
		return nil
	}
	content, _ := read(metadata)
	// The fields before a malformed line still count.
	fields, _ := textproto.NewReader(bufio.NewReader(bytes.NewReader(content))).ReadMIMEHeader()
	if fields.Get("Name") == "" || fields.Get("Version") == "" {
		return nil
	}
	return []Extra{{Kind: Python, Name: fields.Get("Name"), Version: fields.Get("Version"), Path: info, Licenses: pythonLicenses(fields)}}
}

// isOutsideDistribution reports whether dir is where pip installs. The
// distribution's own Python packages carry backported fixes under upstream's
// version, so scanners must meet them only as debs or rpms.
func isOutsideDistribution(dir string, read ReadFile) bool {
	if base := path.Base(dir); base != "site-packages" && base != "dist-packages" {
		return false
	}
	prefix := path.Join(dir, "../../..") // above lib/python3.N
	if prefix != "/usr" && !strings.HasPrefix(prefix, "/usr/lib") {
		return true
	}
	_, err := read(prefix + "/pyvenv.cfg")
	return err == nil
}

func pythonLicenses(fields textproto.MIMEHeader) (names []string) {
	for _, field := range []string{"License-Expression", "License"} {
		if name := fields.Get(field); name != "" && name != "UNKNOWN" && len(name) <= longestLicenseName {
			return []string{name}
		}
	}
	for _, classifier := range fields.Values("Classifier") {
		if parts := strings.Split(classifier, " :: "); len(parts) > 1 && parts[0] == "License" {
			names = append(names, parts[len(parts)-1])
		}
	}
	return names
}
