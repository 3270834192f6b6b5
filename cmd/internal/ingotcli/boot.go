package ingotcli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/boot"
	"github.com/ingot/ingot/cmd/internal/console"
	"github.com/ingot/ingot/internal/host/arch"
	"github.com/ingot/ingot/internal/host/qemu"
)

// The exit statuses of timeout(1), which leave the lower ones to the command.
const (
	exitTimeout    = 124
	exitBootFailed = 125
)

const defaultRunTimeout = 15 * time.Minute

func bootCommand() *cli.Command {
	return &cli.Command{
		Name:      "boot",
		Usage:     "start an image in QEMU, for a console or to run a command in it",
		ArgsUsage: "IMAGE",
		Description: "The file is never changed. With --run, the exit status is the command's,\n" +
			"124 after a time-out, or 125 if the guest could not run it.",
		Action: bootImage,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "run", Usage: "run the shell `COMMAND` as root in the guest, then stop"},
			&cli.DurationFlag{Name: "timeout", DefaultText: "15m with --run", Usage: "stop after `DURATION`; 0 is never"},
			&cli.StringFlag{Name: "firmware", DefaultText: "from the image", Usage: "`KIND`: bios, uefi or secure-boot"},
			&cli.StringFlag{Name: "arch", DefaultText: "from the image", Usage: "`ARCH`: amd64 or arm64"},
			&cli.StringFlag{Name: "accel", Value: string(qemu.Auto), Usage: "`KIND`: kvm, tcg (software emulation), or auto"},
			&cli.IntFlag{Name: "memory", Value: 2048, Usage: "give the guest `MIB` of memory"},
			&cli.IntFlag{Name: "cpus", Value: 1, Usage: "give the guest `N` processors"},
			&cli.Float64Flag{Name: "disk-size", DefaultText: "the image's", Usage: "make the disk `GIB` large"},
			&cli.BoolFlag{Name: "network", Usage: "let the guest reach what this host can"},
			&cli.StringSliceFlag{Name: "forward", Usage: "`PORT:GUEST_PORT`: lead a TCP port of 127.0.0.1 to the guest"},
			&cli.StringFlag{Name: "kernel", TakesFile: true, Usage: "start the kernel in `FILE` instead of a boot loader"},
			&cli.StringFlag{Name: "ramdisk", TakesFile: true, Usage: "the `FILE` that goes with --kernel"},
			&cli.StringFlag{Name: "append", Usage: "more `ARGUMENTS` for a kernel that starts without a boot loader"},
			&cli.StringFlag{Name: "console-log", TakesFile: true, Usage: "copy the console to `FILE`"},
			&cli.StringSliceFlag{Name: "qemu-arg", Usage: "pass one more `ARGUMENT` to QEMU"},
		},
	}
}

func bootImage(c *cli.Context) error {
	options, err := bootOptions(c)
	if err != nil {
		return usageError(c, err)
	}
	if path := c.String("console-log"); path != "" {
		log, err := createConsoleLog(path, options.Image)
		if err != nil {
			return cli.Exit(err, exitBootFailed)
		}
		defer log.Close()
		options.ConsoleLog = log
	}
	// Either would end the program before it removes the overlay.
	ctx, stop := signal.NotifyContext(c.Context, syscall.SIGPIPE, syscall.SIGHUP)
	defer stop()
	status := 0
	if c.IsSet("run") {
		options.Progress = console.NewMeter(c.App.ErrWriter).Status
		status, err = boot.Run(ctx, options, c.String("run"))
	} else {
		err = boot.Console(ctx, options, os.Stdin)
	}
	switch {
	case errors.Is(err, boot.ErrTimeout):
		return cli.Exit(err, exitTimeout)
	case errors.Is(err, context.Canceled):
		return cli.Exit("interrupted", exitBootFailed)
	case err != nil:
		return cli.Exit(err, exitBootFailed)
	case status != 0:
		return cli.Exit("", status)
	}
	return nil
}

func createConsoleLog(path, image string) (*os.File, error) {
	logInfo, _ := os.Stat(path)
	if imageInfo, _ := os.Stat(image); os.SameFile(logInfo, imageInfo) {
		return nil, fmt.Errorf("--console-log would overwrite the image %s", image)
	}
	return os.Create(path)
}

func bootOptions(c *cli.Context) (boot.Options, error) {
	o := boot.Options{
		Image: c.Args().First(), CPUs: c.Int("cpus"), MemoryMiB: c.Int("memory"),
		DiskBytes: int64(math.Ceil(c.Float64("disk-size")*1024)) << 20,
		Network:   c.Bool("network"), Timeout: c.Duration("timeout"), QEMUArguments: c.StringSlice("qemu-arg"),
		Kernel: c.String("kernel"), Ramdisk: c.String("ramdisk"), KernelArguments: c.String("append"),
		Stdout: c.App.Writer, Stderr: c.App.ErrWriter,
		Notice: func(line string) { fmt.Fprintln(c.App.ErrWriter, "ingot:", line) },
	}
	switch {
	case c.NArg() != 1:
		return o, errors.New("name one image, and put the whole command of --run in quotes")
	case c.IsSet("run") && strings.TrimSpace(c.String("run")) == "":
		return o, errors.New("the command of --run is empty")
	case o.CPUs < 1 || o.MemoryMiB < 1 || o.DiskBytes < 0 || o.Timeout < 0:
		return o, errors.New("--cpus, --memory, --disk-size and --timeout must be positive")
	case o.Ramdisk != "" && o.Kernel == "":
		return o, errors.New("--ramdisk needs --kernel")
	case c.IsSet("run") && !c.IsSet("timeout"):
		o.Timeout = defaultRunTimeout
	}
	for _, text := range c.StringSlice("forward") {
		var f qemu.Forward
		if _, err := fmt.Sscanf(text+"\n", "%d:%d\n", &f.Host, &f.Guest); err != nil || f.Host == 0 || f.Guest == 0 {
			return o, fmt.Errorf("--forward %q must be two ports, as in 2222:22", text)
		}
		o.Forwards = append(o.Forwards, f)
	}
	var archErr, firmwareErr, accelErr error
	o.Arch, archErr = choice(c, "arch", "amd64", "arm64", "x86_64", "aarch64")
	o.Arch = arch.Of(o.Arch).Debian
	o.Firmware, firmwareErr = choice(c, "firmware", qemu.BIOS, qemu.UEFI, qemu.SecureBoot)
	o.Accel, accelErr = choice(c, "accel", qemu.Auto, qemu.KVM, qemu.TCG)
	return o, errors.Join(archErr, firmwareErr, accelErr)
}

// choice reads a flag that is empty or one of a few words, in any letter case.
func choice[T ~string](c *cli.Context, flag string, allowed ...T) (T, error) {
	value := T(strings.ToLower(strings.TrimSpace(c.String(flag))))
	if value != "" && !slices.Contains(allowed, value) {
		return "", fmt.Errorf("--%s is %q, and must be one of %v", flag, c.String(flag), allowed)
	}
	return value, nil
}
