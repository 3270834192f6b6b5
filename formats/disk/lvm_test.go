package disk_test

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/internal/testkit/judge"
)

// In lvmLayout, home and the pool each lie on two physical volumes.
const lvmLayout = `
- local_loop: {name: image0}
- partitioning:
    base: image0
    label: gpt
    partitions:
      - {name: ESP, type: EF00, size: 40MiB, mkfs: {type: vfat, mount: {mount_point: /boot/efi}}}
      - {name: one, size: 90MiB}
      - {name: two, size: 100MiB}
      - {name: three, size: 100%}
- lvm:
    name: lvm
    pvs: [{name: pv1, base: one}, {name: pv2, base: two}, {name: pv3, base: three, options: [-ff, --dataalignment, 4m]}]
    vgs: [{name: my-vg, base: [pv1, pv2, pv3], options: [--addtag, golden]}]
    lvs:
      - {name: boot, base: my-vg, size: 80MiB}
      - {name: home, base: my-vg, size: 64MiB}
      - {name: pool, base: my-vg, type: thin-pool, extents: 100%FREE, options: [--errorwhenfull, y]}
      - {name: root, base: my-vg, type: thin, thin-pool: pool, size: 2GiB}
      - {name: var, base: my-vg, type: thin, thin-pool: pool, size: 1GiB}
      - {name: log, base: my-vg, type: thin, thin-pool: pool, size: 100MiB}
      - {name: blank, base: my-vg, type: thin, thin-pool: pool, size: 1TiB}
- mkfs: {base: boot, type: xfs, mount: {mount_point: /boot}}
- mkfs: {base: home, type: ext4, mount: {mount_point: /home}}
- mkfs: {base: root, type: xfs, mount: {mount_point: /}}
- mkfs: {base: var, type: btrfs, mount: {mount_point: /var}}
- mkfs: {base: log, type: ext4, mount: {mount_point: /var/log}}
`

const thinRootLayout = `
- local_loop: {name: image0}
- partitioning:
    base: image0
    label: gpt
    partitions:
      - {name: ESP, type: EF00, size: 550MiB, mkfs: {type: vfat, mount: {mount_point: /boot/efi}}}
      - {name: rest, size: 100%}
- lvm:
    name: lvm
    pvs: [{name: pv, base: rest}]
    vgs: [{name: vg, base: [pv]}]
    lvs:
      - {name: pool, base: vg, type: thin-pool, extents: 100%FREE}
      - {name: root, base: vg, type: thin, thin-pool: pool, size: 99GiB}
- mkfs: {base: root, type: xfs, mount: {mount_point: /}}
`

func TestLVM(t *testing.T) {
	t.Parallel()
	// The large file needs more mappings than one node of the pool's metadata holds.
	files := []file{
		regular("/big", noise(1, 20*mib)), regular("/boot/vmlinuz", noise(2, mib)), regular("/home/a", noise(3, 12*mib)),
		regular("/var/b", noise(4, 5000)), regular("/var/log/c", "c"),
	}
	im := build(t, lvmLayout, files...)
	im.wantContent(files...)
	for name, f := range map[string]file{"(lvm/my--vg-boot)/vmlinuz": files[1], "(lvm/my--vg-home)/a": files[2]} {
		if output(t, "grub-fstest", im.Path, "cat", name) != f.content {
			t.Errorf("GRUB misreads %s", name)
		}
	}
}

// section is a part of LVM's text.
type section struct {
	values   map[string]string
	sections map[string]*section
}

var lvmToken = regexp.MustCompile(`(?m)^(\S+) \{$|^(\w+) = (\[[^\]]*\]|.*)$|^\}$`)

func parseLVM(text string) *section {
	open := []*section{{map[string]string{}, map[string]*section{}}}
	for _, token := range lvmToken.FindAllStringSubmatch(text, -1) {
		switch inner := open[len(open)-1]; {
		case token[1] != "":
			inner.sections[token[1]] = &section{map[string]string{}, map[string]*section{}}
			open = append(open, inner.sections[token[1]])
		case token[2] != "":
			inner.values[token[2]] = strings.Trim(token[3], "\"[]\n")
		default:
			open = open[:len(open)-1]
		}
	}
	return open[0]
}

func (s *section) number(key string) int64 {
	n, _ := strconv.ParseInt(s.values[key], 10, 64)
	return n
}

// groupReader finds volumes by what pvck and thin_dump say, not by the placement.
type groupReader struct {
	*section
	t        *testing.T
	physical map[string]string // files, by id
}

// judgeLVM returns a file for each linear and thin volume.
func (im *image) judgeLVM(placement *layout.Placement) map[string]string {
	t, volumes := im.t, map[string]string{}
	for i, group := range im.Layout.VolumeGroups {
		g := groupReader{t: t, physical: map[string]string{}}
		for _, pv := range placement.VolumeGroups[i].Physical {
			file, text := im.cut(pv.Extent), filepath.Join(t.TempDir(), "text")
			report, complaints := pvck(t, "--dump", "headers", file)
			pvck(t, "--dump", "metadata", "--file", text, file)
			if strings.Contains(report+complaints, "CHECK") {
				t.Errorf("pvck has remarks:\n%s%s", report, complaints)
			}
			g.physical[strings.TrimSpace(output(t, "blkid", "-p", "-o", "value", "-s", "UUID", file))] = file
			g.section = parseLVM(string(judge.Read(t, text))).sections[group.Name]
		}
		for _, volume := range group.Volumes {
			switch volume.Type {
			case layout.Linear:
				volumes[volume.Name] = g.linear(volume.Name)
			case layout.ThinPool:
				g.readPool(volume.Name, volumes)
			}
		}
	}
	return volumes
}

// pvck keeps away from the host's devices and LVM's own files.
func pvck(t *testing.T, args ...string) (stdout, stderr string) {
	config := `devices { filter=["r|.*|"] hints="none" use_devicesfile=0 obtain_device_list_from_udev=0 }`
	return run(t, "pvck", append([]string{"--driverloaded=n", "--nolocking", "--config", config}, args...)...)
}

func (g groupReader) volumes() map[string]*section { return g.sections["logical_volumes"].sections }

func (g groupReader) bytes(s *section, key string) int64 {
	return s.number(key) * g.number("extent_size") * 512
}

func (g groupReader) linear(name string) string {
	var size int64
	var pieces []piece
	for _, segment := range g.volumes()[name].sections {
		physical, first, _ := strings.Cut(segment.values["stripes"], `", `)
		segment.values["first"] = first
		pv := g.sections["physical_volumes"].sections[physical]
		if segment.number("first")+segment.number("extent_count") > pv.number("pe_count") {
			g.t.Errorf("%s runs past the end of %s", name, physical)
		}
		extent := layout.Extent{Offset: pv.number("pe_start")*512 + g.bytes(segment, "first"), Size: g.bytes(segment, "extent_count")}
		size, pieces = size+extent.Size, append(pieces, piece{g.physical[pv.values["id"]], extent, g.bytes(segment, "start_extent")})
	}
	return assemble(g.t, size, pieces...)
}

// thinDump is thin_dump's XML.
type thinDump struct {
	Transaction  int64 `xml:"transaction,attr"`
	ChunkSectors int64 `xml:"data_block_size,attr"`
	Chunks       int64 `xml:"nr_data_blocks,attr"`
	Devices      []struct {
		ID       int64 `xml:"dev_id,attr"`
		Mappings []struct {
			// A mapping has either the first three or the last two.
			OwnFirst  int64 `xml:"origin_begin,attr"`
			PoolFirst int64 `xml:"data_begin,attr"`
			Length    int64 `xml:"length,attr"`
			Own       int64 `xml:"origin_block,attr"`
			Pool      int64 `xml:"data_block,attr"`
		} `xml:",any"`
	} `xml:"device"`
}

func (g groupReader) readPool(name string, volumes map[string]string) {
	t, pool := g.t, g.volumes()[name].sections["segment1"]
	data, metadata := g.linear(pool.values["pool"]), g.linear(pool.values["metadata"])
	run(t, "thin_check", metadata)
	var dump thinDump
	must(t, xml.Unmarshal([]byte(output(t, "thin_dump", metadata)), &dump))
	info, err := os.Stat(data)
	must(t, err)
	chunk := pool.number("chunk_size") * 512
	if got, want := fmt.Sprint(dump.Transaction, dump.ChunkSectors*512, dump.Chunks), fmt.Sprint(pool.number("transaction_id"), chunk, info.Size()/chunk); got != want {
		t.Errorf("the transaction, chunk size and chunks of %s are %s to the pool and %s to LVM", name, got, want)
	}
	for volume, description := range g.volumes() {
		segment := description.sections["segment1"]
		for _, device := range dump.Devices {
			if segment.values["thin_pool"] != name || segment.number("device_id") != device.ID {
				continue
			}
			var pieces []piece
			for _, m := range device.Mappings {
				extent := layout.Extent{Offset: (m.PoolFirst + m.Pool) * chunk, Size: max(m.Length, 1) * chunk}
				pieces = append(pieces, piece{data, extent, (m.OwnFirst + m.Own) * chunk})
			}
			volumes[volume] = assemble(t, g.bytes(segment, "extent_count"), pieces...)
		}
	}
}
