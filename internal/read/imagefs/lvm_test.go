package imagefs

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"strings"
	"testing"

	kit "github.com/ingot/ingot/internal/read/unpack/unpacktest"
)

// LVM's tools need a block device, so these tests write the label themselves.
// The slow tests of test/inspect read what the real tools wrote in a guest.
const (
	lvmAreaAt, lvmAreaSize = 4096, 60 << 10

	// Extents have 1 MiB. The linear volume's two halves are swapped.
	thinGroup = `my-vg {
id = "gggggg-gggg" seqno = 3 extent_size = 2048 # a comment with "one quote
physical_volumes { pv0 { id = "pppppp-pppp-pppp-pppp-pppp-pppp-pppppp" pe_start = 2048 } }
logical_volumes {
  var { id = "v" status = ["READ", "VISIBLE"]
    segment1 { start_extent = 0 extent_count = 1 type = "striped" stripes = ["pv0", 1] }
    segment2 { start_extent = 1 extent_count = 1 type = "striped" stripes = ["pv0", 0] } }
  pool { id = "p" status = ["VISIBLE"]
    segment1 { start_extent = 0 extent_count = 2 type = "thin-pool" metadata = "pool_tmeta" pool = "pool_tdata" chunk_size = 128 } }
  root { id = "r" status = ["VISIBLE"] segment1 { start_extent = 0 extent_count = 100 type = "thin" thin_pool = "pool" device_id = 7 } }
  pool_tmeta { id = "m" segment1 { start_extent = 0 extent_count = 2 type = "striped" stripes = ["pv0", 2] } }
  pool_tdata { id = "d" segment1 { start_extent = 0 extent_count = 2 type = "striped" stripes = ["pv0", 4] } }
} }
description = "a \"quoted\" { word"
`
)

// writeLVMHeader puts the text at the end of the ring, so that it wraps around.
func writeLVMHeader(t testing.TB, disk []byte, text string) {
	put := func(at int, values ...any) {
		for _, value := range values {
			n, err := binary.Encode(disk[at:], binary.LittleEndian, value)
			kit.Must(t, err)
			at += n
		}
	}
	half := len(text) / 2
	put(512, []byte("LABELONE"), int64(1), int32(0), int32(32), []byte("LVM2 001"+strings.Repeat("p", 32)),
		[]int64{int64(len(disk)), 1 << 20, 0, 0, 0, lvmAreaAt, lvmAreaSize, 0, 0})
	put(lvmAreaAt+4, []byte(" LVM2 x[5A%r0N*>"), int32(1), []int64{lvmAreaAt, lvmAreaSize, int64(lvmAreaSize - half), int64(len(text))},
		^crc32.Update(^uint32(0xf597a6cf), crc32.IEEETable, []byte(text)))
	put(lvmAreaAt+lvmAreaSize-half, []byte(text[:half]))
	put(lvmAreaAt+512, []byte(text[half:]))
}

func makeLVM(t testing.TB, metadata string) string {
	image := makeImage(t, "", `mkdir -p root/etc var; echo '/dev/mapper/my--vg-root / ext4
		/dev/my-vg/var /var ext4' >root/etc/fstab; seq 200000 >var/numbers
		mke2fs -q -t ext2 -d root root.fs 2M; mke2fs -q -t ext2 -d var var.fs 2M
		echo '<superblock uuid="" time="0" transaction="1" data_block_size="128" nr_data_blocks="32">
			<device dev_id="7" mapped_blocks="32" transaction="0" creation_time="0" snap_time="0">
			<range_mapping origin_begin="0" data_begin="16" length="16" time="0"/>
			<range_mapping origin_begin="16" data_begin="0" length="16" time="0"/></device></superblock>' >pool.xml
		truncate -s 2M pool; thin_restore -q -i pool.xml -o pool
		swapped() { tail -c 1M $1; head -c 1M $1; }
		{ head -c 1M /dev/zero; swapped var.fs; cat pool; swapped root.fs; } >image`)
	disk, err := os.ReadFile(image)
	kit.Must(t, err)
	writeLVMHeader(t, disk, metadata)
	kit.Write(t, image, string(disk))
	return image
}

func TestLinearAndThinVolumes(t *testing.T) {
	wantContent(t, open(t, makeLVM(t, thinGroup)), "var/numbers", kit.Shell(t, "seq 200000"))
}

func TestVolumesThatCannotBeRead(t *testing.T) {
	for want, change := range map[string][2]string{
		`logical volume my-vg/var: it is of the type "raid1"`: {`type = "striped" stripes = ["pv0", 1]`, `type = "raid1"`},
		"my-vg/var: a part of it is on another disk":          {`"pv0", 0`, `"pv1", 0`},
		"my-vg/root: damaged thin pool":                       {"device_id = 7", "device_id = 8"},
		"damaged LVM metadata":                                {"} }\ndescription", "description"},
	} {
		_, err := Open(makeLVM(t, strings.Replace(thinGroup, change[0], change[1], 1)), Options{})
		kit.WantError(t, err, want)
	}
}
