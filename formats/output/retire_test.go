package output_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/testkit/judge"
)

func TestAnOlderBuildKeepsItsRecordAndItsSumsCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	for seed, text := range []string{"first", "second", "third"} {
		set, _ := written(t, output.Options{Name: "out/new/a.b", Types: []string{"qcow2,raw"}, Checksum: "1"}, sampleDisk(t, uint64(seed)))
		judge.Must(t, set.Attach("out/new/a.b.d/deep/record", []byte(text)))
		judge.Must(t, set.Attach("lock", []byte(text)))
		_, err := set.Publish()
		judge.Must(t, err)
	}
	wantFiles(t, ".", "lock", "out")
	t.Chdir("out/new")
	images, _ := filepath.Glob("*.qcow2")
	var records []string
	for _, image := range images {
		name := strings.TrimSuffix(image, ".qcow2")
		records = append(records, string(judge.Read(t, name+".d/deep/record")))
		wantText(t, judge.Run(t, "sha256sum", "-c", image+".sha256", name+".raw.sha256"), image+": OK")
		wantText(t, judge.Run(t, "md5sum", "-c", image+".md5"), image+": OK")
	}
	if got := strings.Join(records, " "); got != "first second third" {
		t.Errorf("%q have the records %s", images, got)
	}
}

func TestPlanningMakesNoFolder(t *testing.T) {
	dir := t.TempDir()
	_, err := output.Plan(output.Options{Name: dir + "/out/a"})
	judge.Must(t, err)
	wantFiles(t, dir)

	judge.Must(t, os.Symlink("nowhere", dir+"/out"))
	_, err = output.Plan(output.Options{Name: dir + "/out/a"})
	wantError(t, err, "is not writable")
}
