package glance

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
)

// Options describes one upload. Only File and Name are needed.
type Options struct {
	File, Name string
	// Kernel and Ramdisk are files to upload and link. For an image without a
	// boot loader they default to those of the baremetal element.
	Kernel, Ramdisk string
	// Visibility is private, shared, community or public; empty is the cloud's default.
	Visibility string
	// Properties add to those from the build's record. An empty value leaves one out.
	Properties map[string]string
	Tags       []string
	// MinDiskGiB replaces the record's figure unless it is 0.
	MinDiskGiB, MinRAMMiB int
	// Import uses the import workflow, with the method glance-direct.
	Import bool
	// Replace deletes the project's older images of this name after a success.
	Replace bool
	// Keep, unless 0, is how many images of this name stay, the new one included.
	// The others are hidden, or with DeleteOlder deleted.
	Keep        int
	DeleteOlder bool
	// Stores replaces Glance's default store. More than one needs Import.
	Stores []string
	// SigningKey is a file with a private key, and CertificateID the id of its
	// certificate in the cloud's key manager.
	SigningKey, CertificateID string
	// Attempts is how often each step is tried; 0 is the default.
	Attempts int
	// Notice gets lines for the user. It may be nil, and so may Progress.
	Notice   func(line string)
	Progress func(task string, done, total int64)
}

// maxNameLength also holds for tags and for the names of properties.
const maxNameLength = 255

// fields are what the API takes beside the properties, each with the way to set it.
var fields = map[string]string{
	"name": "use --name", "visibility": "use --visibility", "tags": "use --tag", "min_disk": "use --min-disk", "min_ram": "use --min-ram",
	"disk_format": "it comes from the file", "container_format": "it comes from the file", "id": "each image gets a new one",
	"protected": "set it afterwards with openstack image set", "os_hidden": "set it afterwards with openstack image set",
}

// reserved are the names that Glance sets itself, and answers with 403.
var reserved = regexp.MustCompile(`^(os_glance.*|os_hash_(algo|value)|checksum|size|virtual_size|status|stores|direct_url|self|file|schema|location|deleted|(created|updated|deleted)_at)$`)

// Check finds mistakes in the options themselves.
func (o Options) Check() error {
	switch {
	case strings.TrimSpace(o.Name) == "":
		return errors.New("the image needs a name; give one with --name")
	case utf8.RuneCountInString(o.Name) > maxNameLength:
		return fmt.Errorf("the name is longer than Glance's limit of %d characters", maxNameLength)
	case (o.Kernel == "") != (o.Ramdisk == ""):
		return errors.New("--kernel and --ramdisk go together")
	case !slices.Contains([]string{"", "private", "shared", "community", "public"}, o.Visibility):
		return fmt.Errorf("the visibility is %q, and must be private, shared, community or public", o.Visibility)
	case min(o.MinDiskGiB, o.MinRAMMiB, o.Attempts, o.Keep) < 0:
		return errors.New("--min-disk, --min-ram, --attempts and --keep cannot be negative")
	case o.Replace && o.Keep > 0:
		return errors.New("--replace means --keep 1 --delete-older; give one or the other")
	case o.DeleteOlder && o.Keep == 0:
		return errors.New("--delete-older needs --keep, to say how many stay")
	case len(o.Stores) > 1 && !o.Import:
		return errors.New("a plain upload goes to one store; add --import for several")
	case (o.SigningKey == "") != (o.CertificateID == ""):
		return errors.New("--sign-key-path and --sign-cert-id go together")
	case o.CertificateID != "" && uuid.Validate(o.CertificateID) != nil:
		return errors.New("--sign-cert-id must be the UUID that ends the certificate's address in the key manager")
	}
	for _, name := range slices.Sorted(maps.Keys(o.Properties)) {
		if advice := fields[name]; advice != "" {
			return fmt.Errorf("%s is not a property; %s", name, advice)
		}
		if reserved.MatchString(name) {
			return fmt.Errorf("%s is not a property; Glance keeps that name for itself", name)
		}
	}
	for _, name := range slices.Concat(o.Tags, slices.Sorted(maps.Keys(o.Properties))) {
		if utf8.RuneCountInString(name) > maxNameLength {
			return fmt.Errorf("the tag or property %.20s… is longer than Glance's limit of %d characters", name, maxNameLength)
		}
	}
	return nil
}
