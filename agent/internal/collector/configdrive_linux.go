package collector

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/internal/template/pyjson"
)

const configDriveFile = "ec2/latest/meta-data.json"

// readConfigDrive returns the EC2 metadata on a config drive, or null if the
// node has none.
func readConfigDrive(ctx context.Context) (none pyjson.Value, err error) {
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	// blkid also fails when it finds no device at all.
	devices, _ := exec.CommandContext(ctx, "blkid", "-o", "export").Output()
	device, filesystem := findConfigDrive(string(devices))
	if device == "" {
		return none, nil
	}
	if dir := mountPoint(device); dir != "" {
		return metadata.ReadFile(filepath.Join(dir, configDriveFile))
	}
	dir, err := os.MkdirTemp("", "config-2-")
	if err != nil {
		return none, err
	}
	defer os.Remove(dir)
	if err := unix.Mount(device, dir, filesystem, unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return none, fmt.Errorf("mount %s as %s: %w", device, filesystem, err)
	}
	defer func() { _ = unix.Unmount(dir, unix.MNT_DETACH) }()
	return metadata.ReadFile(filepath.Join(dir, configDriveFile))
}

// findConfigDrive reads blkid's blocks of KEY=value lines.
func findConfigDrive(devices string) (device, filesystem string) {
	for block := range strings.SplitSeq(devices, "\n\n") {
		tags := map[string]string{}
		for line := range strings.SplitSeq(block, "\n") {
			key, value, _ := strings.Cut(line, "=")
			tags[key] = strings.ReplaceAll(value, `\ `, " ")
		}
		if strings.EqualFold(tags["LABEL"], "config-2") && (tags["TYPE"] == "vfat" || tags["TYPE"] == "iso9660") {
			return tags["DEVNAME"], tags["TYPE"]
		}
	}
	return "", ""
}

func mountPoint(device string) string {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	mounts, _ := os.ReadFile("/proc/self/mounts")
	for line := range strings.Lines(string(mounts)) {
		if fields := strings.Fields(line); len(fields) > 1 && unescape(fields[0]) == device {
			return unescape(fields[1])
		}
	}
	return ""
}
