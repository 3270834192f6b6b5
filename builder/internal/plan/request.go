package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ingot/ingot/internal/text/shellquote"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Request is builder.Options, which documents the fields and converts to it.
type Request struct {
	Elements, Env, Args []string

	Name, Arch      string
	Types, Packages []string
	SkipBase        bool
	ExistingImage   string
	Ramdisk         bool
	RamdiskElement  string
	InstallType     string
	Lock            string
	Trace           int

	ImageSize, ImageExtraSize, JournalSize, MaxOnlineResize, MkfsOptions, RootLabel string

	Uncompressed, Checksum       bool
	QemuImgOptions, DockerTarget string

	ImageCache             string
	NoCache                bool
	CacheSize, CacheMaxAge string
	CacheDownloadAge       string
	CacheIgnore            []string
	CacheFrom              []string
	CacheTo                string
	CachePushAll           bool
	Offline, NoTmpfs       bool
	MinTmpfs               string

	Secrets, SecretFiles []string
}

// contentArguments is a command line for the options that shape the image.
func (r Request) contentArguments() string {
	var words []string
	if r.SkipBase {
		words = append(words, "-n")
	}
	for _, flag := range [][2]string{
		{"-a", r.Arch}, {"-p", strings.Join(textfile.Items(r.Packages...), ",")},
		{"--install-type", r.InstallType}, {"--ramdisk-element", r.RamdiskElement},
		{"--image-size", r.ImageSize}, {"--image-extra-size", r.ImageExtraSize},
		{"--root-label", r.RootLabel}, {"--mkfs-options", r.MkfsOptions},
		{"--mkfs-journal-size", r.JournalSize}, {"--max-online-resize", r.MaxOnlineResize},
	} {
		if flag[1] != "" {
			words = append(words, flag[:]...)
		}
	}
	return strings.Join(append(words, strings.Fields(strings.Join(r.Elements, " "))...), " ")
}

// InstallTypeFile is where the hooks tree gets Plan.InstallTypeScript. The
// files before it in environment.d can choose another default.
const InstallTypeFile = "environment.d/11-dib-install-type.bash"

const installTypeVariable = "DIB_DEFAULT_INSTALLTYPE"

func (r Request) installTypeScript() string {
	return fmt.Sprintf("export %s=${%[1]s:-%s}\n", installTypeVariable, shellquote.Quote(cmp.Or(r.InstallType, "source")))
}
