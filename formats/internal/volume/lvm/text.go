package lvm

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/ingot/ingot/formats/layout"
)

const (
	creator = "ingot"

	visible = `["READ", "WRITE", "VISIBLE"]`
	hidden  = `["READ", "WRITE"]`
)

// text is a group's description. GRUB does not parse it but searches it, so the
// order of keys and the lack of indentation are as LVM writes them.
type text struct {
	bytes.Buffer
	*group
}

func (t *text) line(format string, args ...any) { fmt.Fprintf(t, format+"\n", args...) }

func (g *group) describe() []byte {
	t := &text{group: g}
	t.line("%s {\nid = %q\nseqno = 1\nformat = \"lvm2\"", g.Name, dashed(g.ID))
	t.state(`["RESIZEABLE", "READ", "WRITE"]`, g.Tags)
	t.line("extent_size = %d\nmax_lv = 0\nmax_pv = 0\nmetadata_copies = 0", g.ExtentBytes/sector)

	t.line("\nphysical_volumes {")
	for i, pv := range g.Physical {
		placed := g.placed.Physical[i]
		t.line("\npv%d {\nid = %q\n", i, dashed(pv.ID))
		t.state(`["ALLOCATABLE"]`, nil)
		t.line("dev_size = %d\npe_start = %d\npe_count = %d\n}", placed.Size/sector, pv.HeaderBytes/sector, placed.Extents)
	}
	t.line("}\n\nlogical_volumes {")
	for i := range g.Volumes {
		t.volume(&g.Volumes[i], &g.placed.Volumes[i])
	}
	if len(g.placed.Spare) > 0 {
		t.linear("lvol0_pmspare", g.SpareID, hidden, nil, g.placed.Spare)
	}
	t.line("}\n\n}\n\ncontents = \"Text Format Volume Group\"\nversion = 1\n\ndescription = \"\"\n")
	t.line("creation_host = %q\ncreation_time = %d\n", creator, g.time.Unix())
	return append(t.Bytes(), 0)
}

// dashed groups an id as LVM prints it.
func dashed(id string) string {
	return strings.Join([]string{id[:6], id[6:10], id[10:14], id[14:18], id[18:22], id[22:26], id[26:]}, "-")
}

func (t *text) state(status string, tags []string) {
	t.line("status = %s\nflags = []", status)
	if len(tags) > 0 {
		t.line(`tags = ["%s"]`, strings.Join(slices.Compact(slices.Sorted(slices.Values(tags))), `", "`))
	}
}

func (t *text) startVolume(name, id, status string, tags []string, segments int) {
	t.line("\n%s {\nid = %q", name, dashed(id))
	t.state(status, tags)
	t.line("creation_time = %d\ncreation_host = %q\nsegment_count = %d\n", t.time.Unix(), creator, segments)
}

func (t *text) startSegment(number int, first, count int64, kind string) {
	t.line("segment%d {\nstart_extent = %d\nextent_count = %d\n\ntype = %q", number, first, count, kind)
}

func (t *text) linear(name, id, status string, tags []string, segments []layout.Segment) {
	t.startVolume(name, id, status, tags, len(segments))
	var first int64
	for i, segment := range segments {
		t.startSegment(i+1, first, segment.Count, "striped")
		t.line("stripe_count = 1\n\nstripes = [\n\"pv%d\", %d\n]\n}", segment.Physical, segment.First)
		first += segment.Count
	}
	t.line("}")
}

func (t *text) volume(v *layout.LogicalVolume, placed *layout.VolumePlacement) {
	if v.Type == layout.Linear {
		t.linear(v.Name, v.ID, visible, v.Tags, placed.Segments)
		return
	}
	status := visible
	if v.Settings.ErrorWhenFull {
		status = `["READ", "WRITE", "VISIBLE", "ERROR_WHEN_FULL"]`
	}
	t.startVolume(v.Name, v.ID, status, v.Tags, 1)
	t.startSegment(1, 0, placed.Bytes/t.ExtentBytes, string(v.Type))
	if v.Type == layout.Thin {
		index := slices.IndexFunc(t.pools[v.Pool].volumes, func(thin *thinVolume) bool { return thin.name == v.Name })
		t.line("thin_pool = %q\ntransaction_id = %d\ndevice_id = %d\n}\n}", v.Pool, index, firstDevice+index)
		return
	}
	data, metadata := v.Name+"_tdata", v.Name+"_tmeta"
	t.line("metadata = %q\npool = %q\ntransaction_id = %d", metadata, data, t.pools[v.Name].transactions())
	t.line("chunk_size = %d\ndiscards = %q\nzero_new_blocks = 1\n}\n}", placed.ChunkBytes/sector, v.Settings.Discards)
	t.linear(metadata, v.Settings.MetadataID, hidden, nil, placed.Metadata)
	t.linear(data, v.Settings.DataID, hidden, nil, placed.Segments)
}
