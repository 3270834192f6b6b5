package layouts_test

import (
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

func TestALayoutFromAPipeBuilds(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Write(".", site.Files{"layout.yaml": `
- local_loop: {name: image0}
- mkfs: {name: mkfs_root, base: image0, label: piped, mount: {mount_point: /, fstab: {}}}
`})
	s.Run("bash", "-ec", "cat layout.yaml | DIB_BLOCK_DEVICE_CONFIG=file:///dev/stdin disk-image-create -n -t raw tiny")
	site.Contains(t, s.Run("/usr/sbin/blkid", "-p", "image.raw"), `LABEL="piped"`)
}
