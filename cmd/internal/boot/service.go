package boot

import (
	"bytes"
	"debug/elf"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/ingot/ingot/internal/host/qemu"
	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
	"github.com/ingot/ingot/internal/read/identify"
	"github.com/ingot/ingot/internal/text/shellquote"
)

// The guest's side of Run is one systemd service, which takes a job from a
// virtio port. An image has no such service, and systemd accepts one from
// outside only since version 256. So, on the overlay, a script that writes the
// service replaces the bytes of a generator that has no work in a new image.
// No metadata changes, and the job puts the bytes back before the command runs.

const (
	outputPort = "ingot.output"
	errorPort  = "ingot.errors"
)

const service = `[Unit]
Description=Command from ingot boot
After=multi-user.target cloud-final.service

[Service]
IgnoreSIGPIPE=no
ExecStart=/bin/sh -c 'cd /dev; until [ -e virtio-ports/` + outputPort + ` -a -e virtio-ports/` + errorPort + ` ]; do sleep 1; done; \
  exec 3<>virtio-ports/` + outputPort + `; read -r size <&3; eval "$$(head -c $$size <&3)"'
`

const writeService = `#!/bin/sh
PATH=/usr/bin:/bin
mkdir -p "$1/multi-user.target.wants"
cat >"$1/ingot-run.service" <<'END'
` + service + `END
echo "Environment=generator=$0" >>"$1/ingot-run.service"
ln -s ../ingot-run.service "$1/multi-user.target.wants/"
`

// patience is for emulation on a busy host, where udev can miss the 90 seconds
// that systemd waits for the disks in fstab.
const patience = "[Unit]\nJobRunningTimeoutSec=10min\n"

func (m *machine) generatorScript() string {
	script := writeService
	if m.emulated() {
		script += `mkdir -p "$1/device.d"; echo '` + patience + `' >"$1/device.d/ingot.conf"` + "\n"
	}
	return script + "exit\n" // the rest of the old program follows
}

// The second is also right on a separate /usr.
var generatorDirs = []string{"/usr/lib/systemd/system-generators/", "/lib/systemd/system-generators/"}

const idleGenerator = "systemd-system-update-generator"

// generator is the start of the file that makes way for the script.
type generator struct {
	content []byte
	// extents count from the start of the disk.
	extents diskread.Extents
}

func findGenerator(volumes []identify.Volume, size int) *generator {
	for _, volume := range volumes {
		for _, dir := range generatorDirs {
			if g, err := readGenerator(volume, dir+idleGenerator, size); err == nil {
				return g
			}
		}
	}
	return nil
}

func readGenerator(volume identify.Volume, path string, size int) (_ *generator, err error) {
	id, err := volume.Lookup(volume.Root, path)
	if err != nil {
		return nil, err
	}
	content, err := volume.ReadFile(volume.Root, path)
	if err != nil {
		return nil, err
	}
	defer raw.Catch(&err)
	raw.Require(bytes.HasPrefix(content, []byte(elf.ELFMAG)) && len(content) >= size, "generator")
	g := &generator{content: content[:size]}
	covered := int64(0)
	for _, extent := range volume.Inode(id).Extents() {
		if rest := int64(size) - covered; rest > 0 && extent.Source != nil && extent.Offset == covered {
			extent.At, extent.Length = volume.Start+extent.At, min(extent.Length, rest)
			g.extents, covered = append(g.extents, extent), covered+extent.Length
		}
	}
	raw.Require(covered == int64(size), "generator")
	return g, nil
}

// installService returns further arguments for QEMU, and the shell code that
// undoes its change to the disk.
func (m *machine) installService() (args []string, undo string, err error) {
	var volumes []identify.Volume
	if m.probe != nil {
		volumes = m.probe.Volumes
	}
	script := m.generatorScript()
	g := findGenerator(volumes, len(script))
	if g == nil {
		if slices.ContainsFunc(volumes, lacksSystemd) {
			return nil, "", fmt.Errorf("--run needs systemd in the guest, and %s has none; leave --run out for a console", m.Image)
		}
		m.Notice("the files in " + m.Image + " cannot be read from outside, so --run needs systemd 256 or later in it")
		return credentials(), "", nil
	}
	for _, extent := range g.extents {
		if err := qemu.Overwrite(m.dir, extent.At, []byte(script[extent.Offset:][:extent.Length])); err != nil {
			return nil, "", err
		}
	}
	// A later daemon-reload empties the generators' folder.
	return nil, `cp /run/systemd/generator/ingot-run.service /run/systemd/system/
touch -r "$generator" /run/ingot-run
echo ` + base64.StdEncoding.EncodeToString(g.content) + ` | base64 -d 1<>"$generator"
touch -r /run/ingot-run "$generator"
rm /run/ingot-run
unset generator
`, nil
}

func lacksSystemd(volume identify.Volume) bool {
	has := func(path string) bool {
		_, err := volume.Lookup(volume.Root, path)
		return err == nil
	}
	return has("/bin/sh") && !has("/usr/lib/systemd/systemd") && !has("/lib/systemd/systemd")
}

// credentials passes the service as systemd-debug-generator(8) describes.
func credentials() []string {
	pass := func(name, content string) []string {
		return []string{"-smbios", "type=11,value=io.systemd.credential.binary:" + name + "=" + base64.StdEncoding.EncodeToString([]byte(content))}
	}
	return slices.Concat(pass("systemd.extra-unit.ingot-run.service", service),
		pass("systemd.unit-dropin.multi-user.target", "[Unit]\nWants=ingot-run.service\n"))
}

// job returns what the service reads. The mark comes before the command's
// output and after each stream, so a daemon that keeps them open delays nothing.
// The streams pass through pipes, since /dev/stderr cannot reopen a port.
func job(undo, command, mark string) string {
	script := undo + `timeout 120 systemctl is-system-running --wait >/dev/null 2>&1
shell=$(command -v bash || echo sh) errors=$PWD/virtio-ports/` + errorPort + `
export HOME=/root USER=root LOGNAME=root
cd "$HOME" || cd /
unset OLDPWD
printf ` + mark + ` >&3
{ {
	$(command -v setsid) "$shell" -c -- ` + shellquote.Quote(command) + ` </dev/null 3>&- 4>&-
	echo ` + mark + `$?
	echo ` + mark + ` >&2
} 2>&1 >&4 | cat >"$errors"; } 4>&1 | cat >&3
`
	return fmt.Sprintf("%d\n%s", len(script), script)
}
