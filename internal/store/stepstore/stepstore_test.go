package stepstore

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/store/clusterstore"
	"github.com/ingot/ingot/internal/store/snapshot"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

// formatOne is a file as users have them; every later release must read it.
const formatOne = "testdata/format-1.step"

var (
	recordOfOne = Record{
		Key: "0123abcd", Step: "install.d/50-demo", Inputs: []Input{{"variable", "DIB_DEMO", "beef"}},
		Created: time.Unix(1_700_000_000, 0).UTC(), Elapsed: time.Second, Downloaded: true, Warnings: []string{"a warning"},
	}
	diffOfOne = snapshot.Diff{Removed: []string{"/old"}, Changed: []snapshot.Node{
		{Path: "/etc", Mode: unix.S_IFDIR | 0o755, ModTime: 1, FromClock: true},
		{
			Path: "/etc/demo", Mode: unix.S_IFREG | 0o4750, UID: 2, GID: 3, ModTime: 4, Xattrs: []snapshot.Xattr{{Name: "user.a", Value: "b"}},
			Content: snapshot.Content{Size: 6, Hash: sha256.Sum256([]byte("hello\n"))},
		},
		{Path: "/etc/hard", Mode: unix.S_IFREG | 0o4750, LinkTo: "/etc/demo"},
		{Path: "/etc/resolv.conf", Mode: unix.S_IFREG | 0o644, Lent: true},
		{Path: "/etc/soft", Mode: unix.S_IFLNK | 0o777, Target: "demo"},
		{Path: "/etc/sparse", Mode: unix.S_IFREG | 0o644, Content: snapshot.Content{
			Size: 1 << 30, Sparse: true, Extents: []snapshot.Extent{{Offset: 4096, Length: 4}}, Offset: 6,
			Hash: sha256.Sum256([]byte("1073741824 [{4096 4}]\ndata")),
		}},
	}}
)

func TestFormatOneOpensWhole(t *testing.T) {
	content, err := os.ReadFile(formatOne)
	fixture.Check(t, err)
	// The place is part of the format too.
	cache := t.TempDir()
	fixture.Files{"steps/v1/01/0123abcd-0000000000000000.step": string(content)}.Write(t, cache)
	files := In(cache).Find(recordOfOne.Key)
	if len(files) != 1 {
		t.Fatalf("found %v", files)
	}
	fixture.Check(t, files[0].Verify())
	step, err := files[0].Open()
	fixture.Check(t, err)
	defer step.Close()
	diff, err := step.Diff()
	fixture.Check(t, err)
	if !reflect.DeepEqual(step.Record, recordOfOne) || !reflect.DeepEqual(*diff, diffOfOne) {
		t.Errorf("read %+v\n%+v", step.Record, diff)
	}
}

func TestClustersAreListedVerifiedAndPruned(t *testing.T) {
	store := In(t.TempDir())
	clusters := clusterstore.Open(store.ClusterDir())
	clusters.Put(clusterstore.Key{1}, make([]byte, 1000))
	fixture.Check(t, clusters.Commit())
	clusters.Close()
	fixture.Files{"draft-of-a-killed-build": "x"}.Write(t, store.ClusterDir())
	files := store.List()
	if len(files) != 1 || !files[0].HoldsClusters() || files[0].Size < 1000 {
		t.Fatalf("listed %v", files)
	}
	fixture.Check(t, files[0].Verify())
	fixture.Check(t, os.Truncate(files[0].Path, 999))
	if files[0].Verify() == nil {
		t.Error("a damaged pack passed")
	}
	_, err := store.Prune(998, time.Time{})
	fixture.Check(t, err)
	if left, _ := os.ReadDir(store.ClusterDir()); len(left) != 0 {
		t.Errorf("prune left %v", left)
	}
}

// sections splits a step file into its content, its diff and its record.
func sections(t testing.TB, file []byte) (pack, diff, record []byte) {
	var end trailer
	_, err := binary.Decode(file[len(file)-binary.Size(end):], binary.BigEndian, &end)
	fixture.Check(t, err)
	return file[:end.Diff.Offset], file[end.Diff.Offset:][:end.Diff.Length], file[end.Record.Offset:][:end.Record.Length]
}

// FuzzStepFile gives each mutant a valid trailer, or the hashes would stop all of them.
func FuzzStepFile(f *testing.F) {
	content, err := os.ReadFile(formatOne)
	fixture.Check(f, err)
	pack, diff, record := sections(f, content)
	f.Add(pack, diff, record)
	f.Fuzz(func(t *testing.T, pack, diff, record []byte) {
		end, err := binary.Append(nil, binary.BigEndian, trailer{
			section{int64(len(pack)), int64(len(diff)), sha256.Sum256(diff)},
			section{int64(len(pack) + len(diff)), int64(len(record)), sha256.Sum256(record)}, magic,
		})
		fixture.Check(t, err)
		store := In(t.TempDir())
		file, err := store.Import(bytes.NewReader(slices.Concat(pack, diff, record, end)))
		if err != nil {
			return
		}
		if filepath.Dir(filepath.Dir(file.Path)) != store.Dir() {
			t.Errorf("stored outside the store, as %q", file.Path)
		}
		_ = file.Verify()
	})
}
