package dibcli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/builder"
	"github.com/ingot/ingot/cmd/internal/console"
	"github.com/ingot/ingot/formats/output"
)

const createDescription = `Name one distribution element, such as debian or debian-minimal, and any others.
ELEMENTS_PATH lists folders of your own elements, between colons.

Example:
  disk-image-create -o demo debian vm block-device-efi devuser`

// request is one build as the command line describes it.
type request struct {
	builder.Options
	logFile          string
	clearEnvironment bool
}

func diskImageCreate(args []string) *cli.App {
	return createApp("disk-image-create", "build a disk image from elements", builder.Options{Args: args, Env: os.Environ()})
}

func ramdiskImageCreate(args []string) *cli.App {
	return createApp("ramdisk-image-create", "build a kernel and ramdisk from elements",
		builder.Options{Args: args, Env: os.Environ(), Ramdisk: true})
}

func createApp(name, usage string, options builder.Options) *cli.App {
	r := &request{Options: options}
	return &cli.App{
		Name: name, Usage: usage, UsageText: name + " [OPTION]... ELEMENT...", Description: createDescription,
		Flags: r.flags(),
		Action: func(c *cli.Context) error {
			r.read(c)
			return r.build(c.Context)
		},
	}
}

// BuildFlags lends the options of disk-image-create to another command. Once
// they are parsed, options returns the build that they ask for.
func BuildFlags() (flags []cli.Flag, options func(*cli.Context) builder.Options) {
	r := &request{Options: builder.Options{Env: os.Environ()}}
	return r.flags(), func(c *cli.Context) builder.Options {
		if r.read(c); r.clearEnvironment {
			r.Env = cleared(r.Env)
		}
		return r.Options
	}
}

// read takes what the flags do not store themselves.
func (r *request) read(c *cli.Context) {
	r.Elements, r.Types, r.Packages = c.Args().Slice(), []string{c.String("t")}, c.StringSlice("p")
	r.Secrets, r.SecretFiles = c.StringSlice("secret"), c.StringSlice("secret-file")
	r.CacheFrom, r.CacheIgnore = c.StringSlice("cache-from"), c.StringSlice("cache-ignore")
}

func (r *request) flags() []cli.Flag {
	text := func(name string, value *string, usage string) cli.Flag {
		return &cli.StringFlag{Name: name, Destination: value, Usage: usage}
	}
	toggle := func(name string, value *bool, usage string) cli.Flag {
		return &cli.BoolFlag{Name: name, Destination: value, Usage: usage, DisableDefaultText: true}
	}
	return []cli.Flag{
		text("a", &r.Arch, "the image's `ARCH`: amd64 or arm64 (default: the host's)"),
		text("o", &r.Name, "`NAME` of the output, which may be a path (default: image)"),
		text("t", nil, "output `TYPES`, between commas: "+strings.Join(output.Types(), ", ")+" (default: qcow2)"),
		&cli.StringSliceFlag{Name: "p", Usage: "`PACKAGES` to install after install.d, between commas"},
		&cli.BoolFlag{Name: "x", Count: &r.Trace, DisableDefaultText: true, Usage: "show the whole log and have hooks trace themselves; repeat for more"},
		toggle("u", &r.Uncompressed, "do not compress qcow2"),
		toggle("c", &r.clearEnvironment, "start hooks with an empty environment, but for "+strings.Join(keptByClear, ", ")),
		toggle("n", &r.SkipBase, "leave out the base element"),
		toggle("checksum", &r.Checksum, "write .md5 and .sha256 files beside each output"),
		text("logfile", &r.logFile, "append the log to `FILE` instead of showing it"),
		text("image-size", &r.ImageSize, "the disk's size in `GiB` (default: fits the content)"),
		text("image-extra-size", &r.ImageExtraSize, "free space to add to the content, in `MiB`"),
		text("image-cache", &r.ImageCache, "`FOLDER` for downloads and cached steps (default: ~/.cache/image-create)"),
		toggle("no-cache", &r.NoCache, "run every hook, and keep no step for later builds"),
		text("cache-size", &r.CacheSize, "prune the cached steps to this many `GiB` (default: 20)"),
		text("cache-max-age", &r.CacheMaxAge, "trust downloads and package indexes for up to `AGE`, such as 12h or 7d, without asking"),
		text("cache-download-age", &r.CacheDownloadAge, "reuse steps whose downloads cannot be checked, such as pip's, for up to `AGE`"),
		&cli.StringSliceFlag{Name: "cache-ignore", Usage: "`VARIABLES`, or patterns such as MY_CI_*, that matter only to the steps that name them"},
		&cli.StringSliceFlag{Name: "cache-from", Usage: "also look for steps in `HOST/REPOSITORY` of an OCI registry; may be repeated"},
		text("cache-to", &r.CacheTo, "push the steps that hold nothing of yours to `HOST/REPOSITORY`"),
		toggle("cache-push-all", &r.CachePushAll, "push every step, with any secret that it holds"),
		toggle("offline", &r.Offline, "use cached downloads without checking for newer ones"),
		text("lock", &r.Lock, "install exactly the base and packages in `FILE`; if it does not exist, write it"),
		&cli.StringSliceFlag{Name: "secret", Usage: "hide the value of `VARIABLE` in the log and the record; may be repeated"},
		&cli.StringSliceFlag{Name: "secret-file", Usage: "let hooks read `NAME=PATH` as $INGOT_SECRET_DIR/NAME, and keep it nowhere; may be repeated"},
		text("root-label", &r.RootLabel, "`LABEL` of the root filesystem (default: cloudimg-rootfs)"),
		text("mkfs-options", &r.MkfsOptions, "further `OPTIONS` for the root's mkfs, in one string"),
		text("mkfs-journal-size", &r.JournalSize, "size of the root's journal in `MiB` (default: 64)"),
		text("max-online-resize", &r.MaxOnlineResize, "number of `BLOCKS` to which the root may grow while mounted"),
		text("qemu-img-options", &r.QemuImgOptions, "`KEY=VALUE,...` for the image format, such as compression_type=zstd"),
		text("docker-target", &r.DockerTarget, "`REPO:TAG` for -t docker"),
		text("install-type", &r.InstallType, "default install `TYPE`: source or package (default: source)"),
		text("ramdisk-element", &r.RamdiskElement, "the `ELEMENT` that packs a ramdisk (default: ramdisk)"),
		toggle("no-tmpfs", &r.NoTmpfs, "build on disk, in TMP_DIR, rather than in memory"),
		text("min-tmpfs", &r.MinTmpfs, "build in memory only if there is twice this many `GiB` (default: 2)"),
	}
}

// variable returns a variable of the build's environment.
func (r *request) variable(name string) string {
	for _, entry := range slices.Backward(r.Env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

func (r *request) build(ctx context.Context) error {
	quiet, trace := r.variable("DIB_QUIET"), r.variable("DIB_DEBUG_TRACE")
	display, err := console.Open(console.Options{
		LogFile:      r.logFile,
		Quiet:        quiet == "1" || quiet == "" && r.logFile != "",
		Plain:        r.Trace > 0 || trace != "" && trace != "0",
		NoTimestamps: r.variable("DIB_NO_TIMESTAMP") == "1",
	})
	if err != nil {
		return err
	}
	if r.clearEnvironment {
		r.Env = cleared(r.Env)
	}
	result, err := builder.Build(ctx, r.Options, display.Observe)
	display.Finish(result, err)
	return statusOf(err)
}

// keptByClear says where things are, not what the image is to be.
var keptByClear = []string{"HOME", "PATH", "ELEMENTS_PATH", "TMP_DIR", "TMPDIR"}

// cleared returns what -c leaves of an environment.
func cleared(environment []string) []string {
	return slices.DeleteFunc(environment, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(keptByClear, name)
	})
}

func statusOf(err error) error {
	if hook, failed := errors.AsType[*builder.HookError](err); failed {
		return exitStatus(hook.Status)
	}
	if stop, stopped := errors.AsType[interruption](err); stopped {
		return exitStatus(128 + stop.signal)
	}
	if err != nil {
		return exitStatus(1)
	}
	return nil
}
