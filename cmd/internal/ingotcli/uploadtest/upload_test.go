package uploadtest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/cloud"
	"github.com/ingot/ingot/cmd/internal/ingotcli"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/testkit/site"
)

var disk = strings.Repeat("a raw disk ", 20_000)

func write(t *testing.T, name, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// build writes the files and the record of a build called node.
func build(t *testing.T, firmware []string, files map[string]string) {
	r := buildrecord.Record{Format: buildrecord.Format, Image: buildrecord.Image{
		Architecture: "arm64", Distribution: inventory.Distribution{ID: "debian", Release: "13"}, Firmware: firmware, MinDiskBytes: 2<<30 + 1,
	}}
	for name, content := range files {
		write(t, name, content)
		r.Outputs = append(r.Outputs, buildrecord.Output{File: name, Size: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content)))})
	}
	text, _ := r.Encode()
	write(t, "node.d/build.json", string(text))
}

// upload runs ingot upload, checks its status and messages, and returns its output.
func upload(t *testing.T, args string, status int, messages ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if got := ingotcli.Main(strings.Fields("upload "+args), &stdout, &stderr); got != status {
		t.Fatalf("ingot upload %s: status %d, want %d:\n%s", args, got, status, &stderr)
	}
	site.Contains(t, stderr.String(), messages...)
	return strings.TrimSpace(stdout.String())
}

func (m *mock) want(t *testing.T, images ...image) {
	t.Helper()
	all := m.all()
	if len(all) != len(images) {
		t.Fatalf("Glance has %d images, want %d: %v", len(all), len(images), all)
	}
	for i, want := range images {
		for name, value := range want {
			if fmt.Sprint(all[i][name]) != fmt.Sprint(value) {
				t.Errorf("image %d: %s is %v, want %v", i, name, all[i][name], value)
			}
		}
	}
}

func TestPropertiesComeFromTheRecord(t *testing.T) {
	m := newMock(t)
	build(t, []string{buildrecord.BIOS, buildrecord.UEFI}, map[string]string{"node.raw": disk})
	id := upload(t, "node.raw --name node --property os_version= --property a=b=c --tag gold", 0, "node is active (raw, 1 MiB)")
	m.want(t, store(image{
		"id": id, "disk_format": "raw", "container_format": "bare", "architecture": "aarch64", "os_distro": "debian", "os_version": nil,
		"hw_firmware_type": "uefi", "min_disk": 3, "a": "b=c", "tags": "[gold]",
	}, []byte(disk), "active"))

	write(t, "node.raw", strings.ToUpper(disk))
	upload(t, "node.raw --name changed", 0, "has changed since its build")
	m.want(t, image{"architecture": nil, "min_disk": nil}, image{"id": id})
}

func TestSameBytesAndOlderImages(t *testing.T) {
	m := newMock(t)
	write(t, "node.raw", disk)
	first := upload(t, "node.raw --name node", 0, "no build record")
	m.images = append(m.images,
		store(image{"id": "theirs", "name": "node", "owner": "another", "disk_format": "raw"}, []byte(disk+"2"), "active"),
		store(image{"id": "other-case", "name": "NODE", "owner": project, "disk_format": "raw"}, []byte(disk+"2"), "active"),
		image{"id": "under-way", "name": "node", "owner": project, "status": "saving"})
	others := []image{{"id": "theirs"}, {"id": "other-case"}, {"id": "under-way"}}

	write(t, "next.raw", disk+"2")
	second := upload(t, "next.raw --name node", 0, "--replace would delete them: "+first)
	// The first is on the second page by now.
	if again := upload(t, "node.raw --name node --property a=b --min-ram 512", 0, "in Glance already", "setting a, min_ram"); again != first {
		t.Errorf("the same bytes gave %s, want %s", again, first)
	}
	m.want(t, append([]image{{"id": second}, {"id": first, "a": "b", "min_ram": 512}}, others...)...)

	site.Contains(t, upload(t, "next.raw --name node --replace --json", 0), `"created":false`, `"older":[],"deleted":["`+first+`"]`)
	m.want(t, append([]image{{"id": second}}, others...)...)
}

func TestBaremetalImage(t *testing.T) {
	m := newMock(t)
	build(t, nil, map[string]string{"node.raw": disk, "node.vmlinuz": "kernel", "node.initrd": "070701"})
	upload(t, "node.raw --name node", 0)
	upload(t, "node.raw --name node", 0, "in Glance already")
	all := m.all()
	m.want(t, image{"kernel_id": all[2]["id"], "ramdisk_id": all[1]["id"], "hw_firmware_type": nil},
		image{"name": "node-initrd", "disk_format": "ari", "container_format": "ari"},
		image{"name": "node-vmlinuz", "disk_format": "aki", "container_format": "aki"})

	// The quota ends at the third file, and takes the other two with it.
	m.fail(1, "PUT", "/file", quotaFull)
	m.fail(2, "PUT", "/file", m.routes.ServeHTTP)
	upload(t, "node.raw --name more", 1, "quota")
	m.want(t, all...)

	upload(t, "node.raw --name more --kernel node.initrd --ramdisk node.vmlinuz", 1, "the wrong way round")
	write(t, "node.vmlinuz", "a stale kernel")
	upload(t, "node.raw --name more", 1, "node.vmlinuz is not from the build")
}

func TestWholeDiskIsNotLinkedToAKernel(t *testing.T) {
	m := newMock(t)
	bootSector := "\xeb\x63" + strings.Repeat("\x00", 508) + "\x55\xaa"
	build(t, []string{buildrecord.BIOS}, map[string]string{"node.raw": bootSector + disk, "node.vmlinuz": "kernel", "node.initrd": "070701"})
	upload(t, "node.raw --name node", 0)
	m.want(t, image{"kernel_id": nil, "hw_firmware_type": "bios"})
}

func quotaFull(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	reply(w, http.StatusRequestEntityTooLarge, map[string]string{"message": "Image exceeds the storage quota: 5 bytes remain.<br /><br />\n\n"})
}

func cut(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.CopyN(io.Discard, r.Body, 1000)
	panic(http.ErrAbortHandler)
}

func answer(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		http.Error(w, "<html><head><title>x</title></head><h1>x</h1>from the proxy</html>", status)
	}
}

func (m *mock) loseAnswer(_ http.ResponseWriter, r *http.Request) {
	m.routes.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// timeOut is a proxy that loses patience while Glance writes to its store.
func (m *mock) timeOut(w http.ResponseWriter, r *http.Request) {
	m.routes.ServeHTTP(httptest.NewRecorder(), r)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.images[0]["status"] = "saving"
	w.WriteHeader(http.StatusGatewayTimeout)
}

func (m *mock) damage(w http.ResponseWriter, r *http.Request) {
	r.Body = io.NopCloser(io.MultiReader(strings.NewReader("x"), r.Body))
	m.routes.ServeHTTP(w, r)
}

func TestFaults(t *testing.T) {
	const always = 100
	for name, c := range map[string]struct {
		inject  func(m *mock)
		status  int
		message string
	}{
		"one cut":          {func(m *mock) { m.fail(1, "PUT", "/file", cut) }, 0, "trying again"},
		"lost creation":    {func(m *mock) { m.fail(1, "POST", "/images", m.loseAnswer) }, 0, "trying again"},
		"lost last answer": {func(m *mock) { m.fail(always, "PUT", "/file", m.loseAnswer) }, 0, "is active"},
		"busy":             {func(m *mock) { m.fail(2, "GET", "/images", answer(503)) }, 0, "503 Service Unavailable (from the proxy); trying again"},
		"Keystone is busy": {func(m *mock) { m.fail(2, "POST", "/tokens", answer(503)) }, 0, "trying again"},
		"Keystone is busy when the token expires": {func(m *mock) {
			m.fail(1, "POST", "/tokens", answer(503))
			m.fail(1, "POST", "/tokens", m.routes.ServeHTTP)
			m.fail(1, "GET", "/images", answer(401))
		}, 0, "renewing the login"},
		"no version page":  {func(m *mock) { m.fail(always, "GET", "/", answer(503)) }, 0, "is active"},
		"504 while saving": {func(m *mock) { m.fail(always, "PUT", "/file", m.timeOut) }, 0, "waiting for the cloud to save"},
		"504, and the saving fails": {func(m *mock) {
			m.fail(always, "PUT", "/file", m.timeOut)
			m.importing = func(i image) { i["status"] = "queued" }
		}, 1, "gave up after 5 attempts: the server answered 504"},
		"expired token":  {func(m *mock) { m.fail(1, "PUT", "/file", answer(401)) }, 0, "the token expired"},
		"damaged once":   {func(m *mock) { m.fail(1, "PUT", "/file", m.damage) }, 0, "damaged on the way"},
		"always cut":     {func(m *mock) { m.fail(always, "PUT", "/file", cut) }, 1, "gave up after 5 attempts: the connection to 127.0.0.1:"},
		"always damaged": {func(m *mock) { m.fail(always, "PUT", "/file", m.damage) }, 1, "its sha512 is"},
		"full quota":     {func(m *mock) { m.fail(1, "PUT", "/file", quotaFull) }, 1, "for more: the server answered 413 Request Entity Too Large (Image exceeds the storage quota: 5 bytes remain.)"},
		"forbidden":      {func(m *mock) { m.fail(1, "POST", "/images", answer(403)) }, 1, "policy forbids"},
		"cut, and the first deletion too": {func(m *mock) {
			m.fail(always, "PUT", "/file", cut)
			m.fail(2, "DELETE", "", answer(503))
		}, 1, "gave up"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t)
			write(t, "node.raw", disk)
			m.images = []image{store(image{"id": "older", "name": "node", "owner": project}, nil, "active")}
			c.inject(m)
			if upload(t, "node.raw --name node --replace", c.status, c.message); c.status == 0 {
				m.want(t, store(image{}, []byte(disk), "active"))
			} else {
				m.want(t, image{"id": "older"})
			}
		})
	}
}

func TestSuccessAfterAFailedDeletionLeavesOneImage(t *testing.T) {
	m := newMock(t)
	write(t, "node.raw", disk)
	m.fail(1, "PUT", "/file", cut)
	m.fail(1, "DELETE", "", answer(503))
	m.want(t, image{"id": upload(t, "node.raw --name node", 0), "status": "active"})
}

func TestCloudThatStaysAwayNamesWhatIsLeft(t *testing.T) {
	m := newMock(t)
	write(t, "node.raw", disk)
	m.fail(100, "PUT", "/file", cut)
	m.fail(100, "DELETE", "", cut)
	_, err := cloud.Upload(t.Context(), "", cloud.UploadOptions{File: "node.raw", Name: "node", Attempts: 1})
	site.Contains(t, fmt.Sprint(err), fmt.Sprint("openstack image delete ", m.all()[0]["id"]))
}

func TestInterruptionAndStall(t *testing.T) {
	m := newMock(t)
	write(t, "node.raw", "")
	// More than the sockets' buffers hold.
	if err := os.Truncate("node.raw", 32<<20); err != nil {
		t.Fatal(err)
	}
	hang := func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }
	ctx, interrupt := context.WithCancel(t.Context())
	m.fail(1, "PUT", "/file", func(w http.ResponseWriter, r *http.Request) { interrupt(); hang(w, r) })
	_, err := cloud.Upload(ctx, "", cloud.UploadOptions{File: "node.raw", Name: "node"})
	site.Contains(t, fmt.Sprint(err), "interrupted")
	m.want(t)

	setStall(t, 100*time.Millisecond)
	m.fail(1, "PUT", "/file", hang)
	upload(t, "node.raw --name node --attempts 1", 1, "no data moved for 100ms")
	m.want(t)
}

func TestImport(t *testing.T) {
	m := newMock(t)
	write(t, "node.raw", disk)
	m.fail(100, "PUT", "/file", answer(403))
	plain := image{"id": upload(t, "node.raw --name node --import", 0), "status": "active"}

	m.importing = func(i image) { store(i, []byte("converted"), "active")["disk_format"] = "qcow2" }
	converted := image{"id": upload(t, "node.raw --name converted --import", 0, "cannot be compared")}
	upload(t, "node.raw --name converted --import", 0, "in Glance already")

	m.importing = func(i image) { i["status"] = "queued" }
	upload(t, "node.raw --name failed --import", 1, "the import failed: the image is queued")
	m.importing = func(i image) { i["os_glance_failed_import"] = "ceph" }
	upload(t, "node.raw --name failed --import", 1, "the store ceph did not take")
	m.importing, m.taskError = func(image) {}, "no room\nfor staging"
	upload(t, "node.raw --name failed --import", 1, "the import failed: no room for staging")
	m.fail(1, "GET", "/info/import", answer(404))
	upload(t, "node.raw --name failed --import", 1, "leave out --import")
	m.want(t, converted, plain)
}

func TestLogin(t *testing.T) {
	m := newMock(t)
	write(t, "node.raw", disk)
	t.Setenv("OS_PASSWORD", "wrong")
	upload(t, "node.raw --name node", 1, "refused the login; check the user, password and project of the OS_* variables")
	t.Setenv("OS_CACERT", "")
	upload(t, "node.raw --name node", 1, "name its CA in OS_CACERT")

	const clouds = "\ufeffclouds:\r\n  mine:\r\n    auth_type: v3applicationcredential\r\n    cacert: ca.pem\r\n" +
		"    auth: {auth_url: '%s/v3', application_credential_id: id, application_credential_secret: %s}\r\n"
	write(t, "clouds.yaml", fmt.Sprintf(clouds, m.URL, "wrong"))
	upload(t, "node.raw --name node --os-cloud mine", 1, `check the application credential of cloud "mine"`)
	m.want(t)
	write(t, "clouds.yaml", fmt.Sprintf(clouds, m.URL, password))
	m.want(t, image{"id": upload(t, "node.raw --name node --os-cloud mine", 0)})
}

func TestBadInputIsFoundBeforeTheLogin(t *testing.T) {
	m := newMock(t)
	m.fail(100, "POST", "/tokens", func(http.ResponseWriter, *http.Request) { t.Error("a login was tried") })
	write(t, "empty.raw", "")
	write(t, "root.tar", strings.Repeat("\x00", 257)+"ustar")
	write(t, "layer.qcow2", "QFI\xfb\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x01\x00"+strings.Repeat("\x00", 200))
	for _, c := range []struct {
		args    string
		status  int
		message string
	}{
		{"empty.raw", 2, "give one with --name"},
		{"--name n", 2, "name one file"},
		{"empty.raw --name n --property a", 2, "KEY=VALUE"},
		{"empty.raw --name n --property min_disk=3", 2, "use --min-disk"},
		{"empty.raw --name n --property os_glance_import_task=1", 2, "keeps that name"},
		{"empty.raw --name n --tag " + strings.Repeat("t", 256), 2, "limit of 255"},
		{"empty.raw --name n --visibility open", 2, "must be private"},
		{"empty.raw --name n --kernel k", 2, "go together"},
		{"empty.raw --name n --keep 0", 2, "at least 1"},
		{"empty.raw --name n --delete-older", 2, "needs --keep"},
		{"empty.raw --name n --store a,b", 2, "add --import"},
		{"empty.raw --name n --sign-key-path k", 2, "go together"},
		{"empty.raw --name n --sign-key-path k --sign-cert-id mine", 2, "must be the UUID"},
		{"empty.raw --name n --sign-key-path root.tar --sign-cert-id " + certificateID, 1, "no private key"},
		{"absent.raw --name n", 1, "absent.raw: no such file"},
		{". --name n", 1, "not a regular file"},
		{"empty.raw --name n", 1, "is empty"},
		{"root.tar --name n", 1, "is an archive"},
		{"layer.qcow2 --name n", 1, "backing file"},
	} {
		upload(t, c.args, c.status, c.message)
	}
}

func TestFormatComesFromTheBytes(t *testing.T) {
	m := newMock(t)
	write(t, "node.qcow2", disk)
	write(t, "node.img", "vhdxfile"+disk)
	upload(t, "node.qcow2 --name a", 0, "node.qcow2 is not qcow2")
	upload(t, "node.img --name b", 0)
	m.want(t, image{"disk_format": "vhdx"}, image{"disk_format": "raw"})
}
