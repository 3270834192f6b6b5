package output_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/testkit/judge"
)

func TestPlanReportsAllMistakesTogether(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := output.Plan(output.Options{
		Name:           "out/",
		Types:          []string{"qcow2", "qcow3", "aci", "vmdk", "squashfs", "docker"},
		QemuImgOptions: "compat=9",
		Checksum:       "sha1",
		DockerTarget:   "demo:1",
	})
	wantError(t, err, `unknown output type "qcow3"`, "qcow2, raw, vhd, tar", "aci is not supported", "compat=9 is unknown",
		"apt-get install qemu-utils", "apt-get install squashfs-tools", "apt-get install docker.io", `"sha1"`, "lacks a file name")
}

func TestPlanRefuses(t *testing.T) {
	dir := t.TempDir()
	judge.Must(t, os.Mkdir(filepath.Join(dir, "folder.qcow2"), 0o755))
	judge.Must(t, os.WriteFile(filepath.Join(dir, "file"), nil, 0o644))
	oci := []string{"oci"}
	for want, options := range map[string]output.Options{
		"lacks a file name":              {Name: "out/"},
		"is not a regular file":          {Name: "folder"},
		"not a directory":                {Name: "file/image"},
		"is too long":                    {Name: strings.Repeat("n", 240)},
		"not of the form key=value":      {QemuImgOptions: "compat="},
		"needs compat=1.1":               {QemuImgOptions: "compat=0.10,compression_type=zstd"},
		"use zlib or zstd":               {QemuImgOptions: "compression_type=xz"},
		"not a power of two":             {QemuImgOptions: "cluster_size=3k"},
		"not a size":                     {QemuImgOptions: "cluster_size=big"},
		"no chosen type takes compta=1":  {QemuImgOptions: "compta=1"},
		"needs a second file":            {QemuImgOptions: "data_file=" + filepath.Join(dir, "data")},
		"monolithicFlat needs":           {QemuImgOptions: "subformat=monolithicFlat", Types: []string{"vmdk"}},
		"Compression and preallocation":  {QemuImgOptions: "preallocation=full"},
		"adapter_type=usb: qemu-img say": {QemuImgOptions: "adapter_type=usb", Types: []string{"vmdk"}},
		"is not REPO:TAG":                {Types: oci, DockerTarget: "Upper Case"},
		"names no registry":              {Types: oci, DockerTarget: "docker://team/demo"},
		"neither a digest nor":           {Types: oci, DockerTarget: "docker://me:secret@example.invalid/demo"},
		"would replace each other":       {Types: []string{"oci", "docker"}, DockerTarget: "docker://example.invalid/demo"},
		`architecture "vax"`:             {Types: oci, Arch: "vax"},
	} {
		if options.Dir = dir; options.Name == "" {
			options.Name = "image"
		}
		_, err := output.Plan(options)
		wantError(t, err, want, "1 error")
		if strings.Contains(err.Error(), "secret") {
			t.Errorf("the password is in %v", err)
		}
	}
	wantFiles(t, dir, "file", "folder.qcow2")
}

func TestPlanRefusesAFolderThatIsNotWritable(t *testing.T) {
	dir := "/proc/sys" // the one kind that root cannot write either
	_, err := output.Plan(output.Options{Name: dir + "/image"})
	wantError(t, err, dir+" is not writable", "-o")
}

func TestOwnFormatsNeedNoTools(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	dir := t.TempDir()
	paths, _ := build(t, output.Options{
		Name: "a", Dir: dir,
		Types:          []string{"RAW, qcow2", "", "tar,tgz,vhd,docker,oci\r\n", "raw"},
		QemuImgOptions: " compat=1.1, Compression_Type=ZSTD,cluster_size=2M,\r\n",
	}, sampleDisk(t, 1))
	if got := strings.Join(paths, " "); got != "a.raw a.qcow2 a.tar a.tgz a.vhd a.docker a.oci" {
		t.Errorf("published %s", got)
	}
	wantFiles(t, dir, "a.docker", "a.oci", "a.qcow2", "a.raw", "a.tar", "a.tgz", "a.vhd")
}

func TestNoFinalImageKeepsTreeExports(t *testing.T) {
	dir := t.TempDir()
	set, _ := written(t, output.Options{Name: "a", Dir: dir, Types: []string{"qcow2", "tgz", "tar", "vmdk"}, NoFinalImage: true}, "")
	if set.NeedsDisk() || !set.NeedsTree() {
		t.Errorf("needs disk %t, tree %t", set.NeedsDisk(), set.NeedsTree())
	}
	_, err := set.Publish()
	judge.Must(t, err)
	wantFiles(t, dir, "a.tar")
}

func TestParentOfALinkIsWhereAShellFindsIt(t *testing.T) {
	here, there := t.TempDir(), t.TempDir()
	judge.Must(t, os.Mkdir(there+"/sub", 0o755))
	judge.Must(t, os.Symlink(there+"/sub", here+"/link"))
	build(t, output.Options{Name: "link/../a", Dir: here, Types: []string{"tar"}}, "")
	wantFiles(t, there, "a.tar", "sub")
}
