package clusterstore

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
)

func keyOf(name string) Key { return sha256.Sum256([]byte(name)) }

// build uses some values and adds those that are missing, which it counts.
func build(t *testing.T, dir string, values map[string][]byte) (missing int) {
	t.Helper()
	s := Open(dir)
	defer s.Close()
	for name, want := range values {
		if got, found := s.Get(keyOf(name), nil); !found {
			missing++
			s.Put(keyOf(name), want)
		} else if !bytes.Equal(got, want) {
			t.Errorf("%s is %.20q, want %.20q", name, got, want)
		}
	}
	fixture.Check(t, s.Commit())
	return missing
}

// formatOne is a pack as users have them, with the value "hello" for keyOf("a").
const formatOne = "68656c6c6f" + "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb" + "0000000000000000" + "00000005" + "9a71bb4c" +
	"00000001" + "c0e0f9d8" + "696e676f74636c31"

func TestFormatOneOpensAndNoDamageGoesUnnoticed(t *testing.T) {
	sound, err := hex.DecodeString(formatOne)
	fixture.Check(t, err)
	values := map[string][]byte{"a": []byte("hello")}
	for at := -1; at < len(sound); at++ {
		dir, content := t.TempDir(), bytes.Clone(sound)
		if at >= 0 {
			content[at] ^= 0x40
		}
		path := filepath.Join(dir, "0.clusters1")
		fixture.Check(t, os.WriteFile(path, content, 0o600))
		if err := Verify(path); errors.Is(err, ErrDamaged) != (at >= 0) {
			t.Errorf("with byte %d changed, Verify says %v", at, err)
		}
		if missing := build(t, dir, values); (missing == 1) != (at >= 0) || len(list(dir)) != 1 || build(t, dir, values) != 0 {
			t.Errorf("with byte %d changed, %d values were missing and %d packs remain", at, missing, len(list(dir)))
		}
	}
}

func TestManyEditsLeaveFewPacks(t *testing.T) {
	dir, values := t.TempDir(), map[string][]byte{"base": make([]byte, smallPack)}
	build(t, dir, values)
	for edit := range 2 * mostSmallPacks {
		values[fmt.Sprint(edit)] = []byte{byte(edit)}
		if missing := build(t, dir, values); missing != 1 {
			t.Fatalf("edit %d lacked %d values", edit, missing)
		}
	}
	var total int64
	for _, info := range list(dir) {
		total += info.Size()
	}
	if count := len(list(dir)); count != 1+mostSmallPacks || total > smallPack+64<<10 {
		t.Errorf("%d packs hold %d bytes", count, total)
	}
}

func TestOnlyTheDraftsOfEndedBuildsAreRemoved(t *testing.T) {
	dir := t.TempDir()
	running, killed := Open(dir), Open(dir)
	defer running.Close()
	running.Put(keyOf("a"), []byte("a"))
	killed.Put(keyOf("b"), []byte("b"))
	killed.draft.file.Close()
	RemoveAbandoned(dir)
	fixture.Check(t, running.Commit())
	if left, _ := os.ReadDir(dir); len(left) != 1 || build(t, dir, map[string][]byte{"a": []byte("a")}) != 0 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestAFailedWriteGivesItsSpaceBack(t *testing.T) {
	dir := t.TempDir()
	s := Open(dir)
	defer s.Close()
	s.Put(keyOf("a"), []byte("a"))
	s.draft.file.Close()
	s.Put(keyOf("b"), []byte("b"))
	s.Put(keyOf("c"), []byte("c"))
	if left, _ := os.ReadDir(dir); len(left) != 0 || s.Commit() == nil {
		t.Errorf("the folder holds %v, or Commit saw no error", left)
	}
}
