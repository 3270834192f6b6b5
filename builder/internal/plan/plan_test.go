package plan

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"reflect"
	"testing"

	"github.com/hashicorp/go-multierror"

	"github.com/ingot/ingot/internal/testkit/fixture"
)

func request(t *testing.T, env ...string) Request {
	dir := fixture.Files{"os/element-provides": "operating-system", "os/root.d/10-os": "#!/bin/sh"}.Dir(t)
	return Request{Elements: []string{"os"}, Name: t.TempDir() + "/image", Env: append(env, "ELEMENTS_PATH="+dir, "HOME="+t.TempDir())}
}

func TestAFlagBeatsItsVariableAndHooksSeeTheResult(t *testing.T) {
	r := request(t, "DIB_IMAGE_SIZE=2", "DIB_IMAGE_EXTRA_SIZE=7", "ROOT_LABEL=old", "DIB_DEBUG_TRACE=1")
	r.RootLabel, r.Trace = "new", 1
	p := planImage(r)
	fixture.Check(t, p.problems.ErrorOrNil())
	if p.Disk.Sizing.ImageBytes != 2<<30 || p.Disk.Sizing.ExtraBytes != 7<<20 || p.Disk.Layout.Root().Label != "new" {
		t.Errorf("the disk is %+v", p.Disk)
	}
	for name, want := range map[string]string{"ROOT_LABEL": "new", "DIB_IMAGE_SIZE": "2", "DIB_DEBUG_TRACE": "2", "FS_TYPE": "ext4", "IMAGE_NAME": r.Name} {
		if p.Env[name] != want {
			t.Errorf("hooks get %s=%q, want %q", name, p.Env[name], want)
		}
	}
}

func TestAllMistakesComeTogether(t *testing.T) {
	r := request(t, "DIB_IMAGE_SIZE=large", "INGOT_CACHE_IGNORE=A=1")
	r.Types, r.CacheDownloadAge = []string{"qcow3"}, "soon"
	_, err := Make(r)
	if all, ok := errors.AsType[*multierror.Error](err); !ok || len(all.Errors) != 4 {
		t.Fatalf("want 4 mistakes, got %v", err)
	}
	fixture.Mentions(t, err.Error(), "--image-size (DIB_IMAGE_SIZE)", "--cache-ignore", "qcow3", "--cache-download-age")
}

func TestThePlanReachesTheWorkerWhole(t *testing.T) {
	r := request(t, "SOURCE_DATE_EPOCH=1700000000")
	r.Elements = append(r.Elements, "block-device-efi")
	sent := planImage(r).Plan
	var wire bytes.Buffer
	var got Plan
	fixture.Check(t, errors.Join(gob.NewEncoder(&wire).Encode(sent), gob.NewDecoder(&wire).Decode(&got)))
	if !reflect.DeepEqual(got.Names(), sent.Names()) || !reflect.DeepEqual(got.Env, sent.Env) || !got.Time.Equal(sent.Time) ||
		got.Disk.Layout.Fstab() != sent.Disk.Layout.Fstab() {
		t.Errorf("sent %+v, got %+v", sent, got)
	}
	for _, hook := range []string{"root.d/10-os", "pre-install.d/03-baseline-tools"} {
		owner, _ := got.Set.Owner(hook)
		_, err := fs.Stat(owner.FS, hook)
		fixture.Check(t, err)
	}
}
