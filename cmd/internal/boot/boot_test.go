package boot

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/ingot/ingot/internal/host/qemu"
	"github.com/ingot/ingot/internal/testkit/site"
)

func sh(t *testing.T, script string) string {
	t.Helper()
	output, err := exec.Command("bash", "-euc", "PATH=$PATH:/usr/sbin:/sbin\n"+script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// options starts a test in a folder whose name QEMU could misread.
func options(t *testing.T, image string) Options {
	dir := filepath.Join(t.TempDir(), "a,b c:d")
	if err := os.MkdirAll(dir+"/tmp", 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("TMPDIR", dir+"/tmp")
	return Options{Image: image, Arch: "amd64", Accel: qemu.TCG, MemoryMiB: 32, Stdout: io.Discard, Stderr: io.Discard, Notice: func(string) {}}
}

// writeBootSector makes a disk that writes to itself, prints text on the serial
// port if that worked, and halts.
func writeBootSector(t *testing.T, text string) (content []byte) {
	content = make([]byte, 1<<20)
	copy(content, "\x31\xc0\x8e\xd8\x8e\xc0"+ // xor ax,ax; mov ds,ax; mov es,ax
		"\xb8\x01\x03\xb9\x02\x00\xb6\x00\xbb\x00\x7c\xcd\x13\x72\x0e"+ // copy this sector to the next; jc halt
		"\xbe\x26\x7c\xba\xf8\x03"+ // mov si,text; mov dx,COM1
		"\xac\x84\xc0\x74\x03\xee\xeb\xf8"+ // lodsb; test al,al; jz halt; out dx,al; jmp back
		"\xf4\xeb\xfd"+text)
	copy(content[510:], "\x55\xaa")
	if err := os.WriteFile("disk.raw", content, 0o600); err != nil {
		t.Fatal(err)
	}
	return content
}

func TestFailedBootShowsTheConsoleAndChangesNothing(t *testing.T) {
	o := options(t, "disk.raw")
	var log bytes.Buffer
	o.ConsoleLog = &log
	before := writeBootSector(t, "\x1b[2J\x1b[1mno such\x1b[0m partition\r\ngrub rescue>")
	_, err := Run(t.Context(), o, "true")
	site.Contains(t, fmt.Sprint(err), "GRUB found no configuration, before the command started; the end of the console:", "\n  no such partition\n  grub rescue>")
	site.Contains(t, log.String(), "\x1b[1mno such")
	if after, _ := os.ReadFile("disk.raw"); !bytes.Equal(before, after) {
		t.Error("the image has changed")
	}
	sh(t, "rmdir tmp")
}

func TestTimeout(t *testing.T) {
	o := options(t, "disk.raw")
	writeBootSector(t, "")
	o.Timeout = 200 * time.Millisecond
	if _, err := Run(t.Context(), o, "true"); !errors.Is(err, ErrTimeout) || !strings.Contains(err.Error(), "after 200ms, before the command started") {
		t.Error(err)
	}
	if err := Console(t.Context(), o, nil); !errors.Is(err, ErrTimeout) {
		t.Error(err)
	}
}

func TestConsoleTalksBothWays(t *testing.T) {
	o := options(t, "disk.raw")
	writeBootSector(t, "login: ")
	keys, keyboard, _ := os.Pipe()
	screen, output := io.Pipe()
	defer closeAll([]*os.File{keys, keyboard})
	defer output.Close()
	o.Stdout, o.Timeout = output, 5*time.Minute
	go func() {
		if readToMark(bufio.NewReader(screen), "login: ", func([]byte) {}) == nil {
			_, _ = keyboard.WriteString("\x01x")
		}
		_, _ = io.Copy(io.Discard, screen)
	}()
	if err := Console(t.Context(), o, keys); err != nil {
		t.Error(err)
	}
}

func TestMistakes(t *testing.T) {
	base := options(t, "disk.raw")
	writeBootSector(t, "")
	sh(t, "mkdir -p r/bin; cp /bin/true r/bin/sh; mke2fs -q -t ext4 -d r root.raw 4M; tar cf root.tar r")
	for message, change := range map[string]func(*Options){
		"root.tar is an archive":                func(o *Options) { o.Image = "root.tar" },
		"root.raw has no boot loader":           func(o *Options) { o.Image = "root.raw" },
		"--run needs systemd in the guest":      func(o *Options) { o.Image, o.Kernel = "root.raw", "kernel" },
		"--disk-size is less than the 1 MiB":    func(o *Options) { o.DiskBytes = 512 },
		"--append needs --kernel":               func(o *Options) { o.KernelArguments = "quiet" },
		"QEMU failed: qemu-system-x86_64: -bad": func(o *Options) { o.QEMUArguments = []string{"-bad"} },
	} {
		o := base
		change(&o)
		_, err := Run(t.Context(), o, "true")
		site.Contains(t, fmt.Sprint(err), message)
	}
	sh(t, "rmdir tmp")
}

func TestServiceGoesIntoTheOverlay(t *testing.T) {
	o := options(t, "node.qcow2")
	const path = "/usr/lib/systemd/system-generators/" + idleGenerator
	sh(t, `install -D /bin/true r`+path+`; mke2fs -q -t ext4 -d r node.raw 4M; qemu-img convert -c -O qcow2 node.raw node.qcow2
		touch node.vmlinuz node.initrd; sha256sum node.qcow2 >sum`)
	m, err := prepare(o)
	if err != nil {
		t.Fatal(err)
	}
	defer m.close()
	site.Contains(t, strings.Join(m.args, " "), "-kernel node.vmlinuz -append root=/dev/vda rw console=ttyS0 -initrd node.initrd", "restrict=on")
	_, undo, err := m.installService()
	if err != nil {
		t.Fatal(err)
	}
	written := sh(t, `sha256sum -c sum; qemu-img convert -f qcow2 "$PWD"/tmp/*/overlay.qcow2 seen.raw; e2fsck -fn seen.raw
		debugfs -R 'dump -p `+path+` generator' seen.raw; ./generator units; cat units/multi-user.target.wants/* units/device.d/*`)
	site.Contains(t, written, service+"Environment=generator=./generator\n", patience)
	sh(t, "generator=./generator; cp() { :; }\n"+strings.ReplaceAll(undo, "/run/", "./")+"cmp generator /bin/true")
}

// The host's shell stands in for the guest, and named pipes for its ports.
func TestJob(t *testing.T) {
	options(t, "")
	sh(t, `mkdir bin virtio-ports; ln -s /bin/true bin/systemctl; mkfifo virtio-ports/`+errorPort)
	ours, theirs, err := socketPairs(1)
	if err != nil {
		t.Fatal(err)
	}
	defer closeAll(ours)
	errorStream, err := os.OpenFile("virtio-ports/"+errorPort, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer errorStream.Close()
	guest := exec.Command("sh", "-c", `PATH=$PWD/bin:$PATH; read -r size <&3; eval "$(head -c $size <&3)"`)
	guest.ExtraFiles = theirs
	if err := guest.Start(); err != nil {
		t.Fatal(err)
	}
	closeAll(theirs)
	c := conversation{output: ours[0], errors: errorStream, mark: "MARK"}
	var stdout, stderr bytes.Buffer
	status, err := c.hold(job("", "printf \"it's é %s\\0MAR\" \"$USER\" # comment\necho bad >&2; cat; exit 42", c.mark), &stdout, &stderr)
	if status != 42 || err != nil || stdout.String() != "it's é root\x00MAR" || !strings.HasSuffix(stderr.String(), "bad\n") {
		t.Errorf("status %d, %v, output %q and %q", status, err, &stdout, &stderr)
	}
	_ = guest.Wait()
}

func TestReadToMarkAtAnyPace(t *testing.T) {
	text := strings.Repeat("MMAMAR.", 2000) + "MA"
	for _, pace := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader} {
		for ending, wantErr := range map[string]error{"MARK": nil, "": io.EOF} {
			var got []byte
			err := readToMark(bufio.NewReader(pace(strings.NewReader(text+ending))), "MARK", func(data []byte) { got = append(got, data...) })
			if string(got) != text || !errors.Is(err, wantErr) {
				t.Errorf("ending in %q: got %d of %d bytes, %v", ending, len(got), len(text), err)
			}
		}
	}
}
