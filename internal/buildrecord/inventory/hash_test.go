package inventory

import (
	"crypto/sha256"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
)

func TestALargeFilesDigestDoesNotDependOnItsHoles(t *testing.T) {
	file, err := os.Create(t.TempDir() + "/sparse")
	fixture.Check(t, err)
	defer file.Close()
	hash := func(size int64, seesHoles bool) digests {
		fixture.Check(t, file.Truncate(size))
		_, err := file.Seek(0, io.SeekStart)
		fixture.Check(t, err)
		var content io.Reader = file
		if seesHoles {
			content = hostFile{file, size}
		}
		sums, err := hashLarge(content, size, make([]byte, dataBlock))
		fixture.Check(t, err)
		return sums
	}
	for _, at := range []int64{5, dataBlock + 8192, 3*dataBlock - 1, 1 << 20} {
		_, err := file.WriteAt([]byte(strings.Repeat("data", 3)), at)
		fixture.Check(t, err)
	}
	const size = 2<<20 + 7
	sums := hash(size, true)
	content, err := os.ReadFile(file.Name())
	fixture.Check(t, err)
	if whole := sha256.Sum256(content); !reflect.DeepEqual(sums, hash(size, false)) || string(sums.whole) != string(whole[:]) {
		t.Errorf("the digests differ: %x", sums)
	}
	if huge := hash(1<<40, true); huge.whole != nil || string(huge.data) == string(sums.data) {
		t.Errorf("a terabyte of zeros gave %x", huge)
	}
}
