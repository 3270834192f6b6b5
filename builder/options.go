package builder

import (
	"os"

	"github.com/ingot/ingot/builder/internal/plan"
)

// Options is a request for an image. Its fields are the flags of
// disk-image-create, whose values are text; where a comment names a variable,
// an empty field falls back to that variable in Env.
type Options struct {
	// Elements may hold several names in one string, or none.
	Elements []string
	// Env is the hooks' environment, as NAME=value; nil means this process's.
	Env []string
	// Args is the command line that the manifest records.
	Args []string

	Name     string   // IMAGE_NAME
	Arch     string   // ARCH
	Types    []string // qcow2 if empty
	Packages []string
	SkipBase bool // SKIP_BASE
	// ExistingImage is the path of an image to change, as ingot customize does.
	// It takes the place of a distribution's element.
	ExistingImage string
	// Ramdisk builds as ramdisk-image-create does.
	Ramdisk        bool
	RamdiskElement string // RAMDISK_ELEMENT
	InstallType    string // DIB_DEFAULT_INSTALLTYPE
	// Lock is a file of package versions to install, or to write if it is missing.
	Lock  string
	Trace int // added to DIB_DEBUG_TRACE

	ImageSize       string // DIB_IMAGE_SIZE, in GiB
	ImageExtraSize  string // DIB_IMAGE_EXTRA_SIZE, in MiB
	JournalSize     string // DIB_JOURNAL_SIZE, in MiB
	MaxOnlineResize string // MAX_ONLINE_RESIZE, in blocks
	MkfsOptions     string // MKFS_OPTS
	RootLabel       string // ROOT_LABEL

	Uncompressed   bool
	Checksum       bool   // DIB_CHECKSUM
	QemuImgOptions string // QEMU_IMG_OPTIONS
	DockerTarget   string // DOCKER_TARGET

	ImageCache       string   // DIB_IMAGE_CACHE
	NoCache          bool     // INGOT_NO_CACHE
	CacheSize        string   // INGOT_CACHE_SIZE, in GiB
	CacheMaxAge      string   // INGOT_CACHE_MAX_AGE
	CacheDownloadAge string   // INGOT_CACHE_DOWNLOAD_AGE
	CacheIgnore      []string // INGOT_CACHE_IGNORE
	// CacheFrom and CacheTo are repositories of an OCI registry.
	CacheFrom    []string // INGOT_CACHE_FROM
	CacheTo      string   // INGOT_CACHE_TO
	CachePushAll bool     // INGOT_CACHE_PUSH_ALL
	Offline      bool     // DIB_OFFLINE
	NoTmpfs      bool     // DIB_NO_TMPFS
	MinTmpfs     string   // DIB_MIN_TMPFS, in GiB

	// Secrets names variables to hide, and SecretFiles has NAME=PATH for files
	// that only hooks may see. Both add to their variables.
	Secrets     []string // INGOT_SECRETS
	SecretFiles []string // INGOT_SECRET_FILES
}

func (o Options) request() plan.Request {
	if o.Env == nil {
		o.Env = os.Environ()
	}
	return plan.Request(o)
}
