package aptrepo

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/fetch/asimage"
	"github.com/ingot/ingot/internal/fetch/retry"
	"github.com/ingot/ingot/internal/read/unpack"
)

// suffixes are the forms of a list, the quickest to fetch and read first.
var suffixes = []string{".gz", ".zst", ".xz", "", ".bz2"}

// isMissing includes the 403 with which S3 answers for a file that it lacks.
func isMissing(err error) bool {
	status, ok := errors.AsType[*retry.StatusError](err)
	return errors.Is(err, asimage.ErrNotFound) || ok && status.Code == http.StatusForbidden
}

// Package is an entry of a package list, or of dpkg's status file.
type Package struct {
	Name, Arch, Version string
	// Checksum is that of its file.
	Checksum string
	// Provides and Needs are fields as written; Needs joins those that make apt install more.
	Provides, Needs string
	// Basic is set if a bootstrap or an upgrade may install it unasked.
	Basic bool
}

// Names returns the packages that a field such as Depends names.
func Names(field string) (names []string) {
	for relation := range strings.FieldsFuncSeq(field, func(r rune) bool { return r == ',' || r == '|' }) {
		if words := strings.FieldsFunc(relation, func(r rune) bool { return strings.ContainsRune(" \t:(", r) }); len(words) > 0 {
			names = append(names, words[0])
		}
	}
	return names
}

// Scan visits each entry of a list, which may be compressed.
func Scan(list io.Reader, visit func(Package)) error {
	plain, err := unpack.Decompress(list)
	if err != nil {
		return err
	}
	defer plain.Close()
	const longestLine = 16 << 20
	lines := bufio.NewScanner(plain)
	lines.Buffer(make([]byte, 64<<10), longestLine)
	var p Package
	for more := true; more; {
		more = lines.Scan()
		field, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		switch value = bytes.TrimSpace(value); string(field) {
		case "":
			if p.Name != "" {
				visit(p)
			}
			p = Package{}
		case "Package":
			p.Name = string(value)
		case "Architecture":
			p.Arch = string(value)
		case "Version":
			p.Version = string(value)
		case "SHA256", "SHA512", "Phased-Update-Percentage":
			p.Checksum += string(value)
		case "Provides":
			p.Provides = string(value)
		case "Depends", "Pre-Depends", "Recommends":
			p.Needs += string(value) + ","
		case "Essential", "Important", "Protected":
			p.Basic = p.Basic || string(value) == "yes"
		case "Priority":
			p.Basic = p.Basic || string(value) == "required"
		}
	}
	return lines.Err()
}

// Lists returns the paths of the binary package lists, without the suffix of their compression.
func (r *Release) Lists() []string {
	lists := map[string]bool{}
	for file := range r.Files {
		if list := strings.TrimSuffix(file, path.Ext(file)); path.Base(list) == "Packages" {
			lists[list] = true
		}
	}
	return slices.Sorted(maps.Keys(lists))
}

// EmptyLists returns those of the Lists that have no package.
func (r *Release) EmptyLists() []string {
	return slices.DeleteFunc(r.Lists(), func(list string) bool { return !r.isEmpty(list) })
}

func (r *Release) isEmpty(list string) bool {
	filled, listed := r.Files[list]
	return listed && !filled
}

// Fetch visits the packages of one of the Lists.
func (r *Release) Fetch(ctx context.Context, client *asimage.Client, folder, list string, visit func(Package)) error {
	if r.isEmpty(list) {
		return nil
	}
	err := asimage.ErrNotFound
	for _, suffix := range suffixes {
		if r.Files[list+suffix] && isMissing(err) {
			err = client.Read(ctx, folder+list+suffix, func(body io.Reader) error { return Scan(body, visit) })
		}
	}
	return err
}

// KeptList returns the path of the image's copy of a list, or nothing. lists is [Source.Lists].
func KeptList(image fs.FS, lists, list string) string {
	for _, suffix := range append([]string{"", ".lz4"}, suffixes...) {
		name := strings.TrimPrefix(lists, "/") + FileName(list) + suffix
		if _, err := fs.Stat(image, name); err == nil {
			return name
		}
	}
	return ""
}
