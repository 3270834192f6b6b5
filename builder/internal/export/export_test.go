package export

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ingot/ingot/builder/internal/finish"
	"github.com/ingot/ingot/builder/internal/plan"
	"github.com/ingot/ingot/builder/internal/report"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

func request(t *testing.T) Request {
	files, err := tree.Scan(fixture.Files{"etc/hostname": "node"}.Dir(t))
	fixture.Check(t, err)
	name := t.TempDir() + "/image"
	return Request{
		Plan:  &plan.Plan{Name: name, Arch: "amd64", Set: &elements.Set{}, Outputs: output.Options{Name: name, Types: []string{"tar"}}},
		Image: &finish.Image{Tree: files}, Attachments: t.TempDir(), Report: &report.Reporter{Send: func(report.Event) {}},
	}
}

func TestTheRecordDescribesTheOutput(t *testing.T) {
	r := request(t)
	files, err := Write(t.Context(), r)
	fixture.Check(t, err)
	record, described, err := buildrecord.ForFile(files[0])
	fixture.Check(t, err)
	contents, err := record.Contents()
	fixture.Check(t, err)
	if described.Type != "tar" || len(contents.Files) != 3 || contents.Files[2].Path != "/etc/hostname" {
		t.Errorf("got %+v and %+v", described, contents.Files)
	}
}

func TestAFailureLeavesNoOutput(t *testing.T) {
	r := request(t)
	r.Plan.LockPath = "/dev/null/lock"
	_, err := Write(t.Context(), r)
	if left, _ := os.ReadDir(filepath.Dir(r.Plan.Name)); err == nil || len(left) > 0 {
		t.Errorf("the error is %v, and these are left: %v", err, left)
	}
}
