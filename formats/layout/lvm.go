package layout

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ingot/ingot/formats/internal/filesystem/arguments"
	"github.com/ingot/ingot/formats/internal/sparse"
)

// VolumeGroup is an LVM volume group.
type VolumeGroup struct {
	Node
	ID          string // like every id of LVM, 32 characters without dashes
	SpareID     string // of the spare volume for a thin pool's metadata
	ExtentBytes int64
	Tags        []string
	Physical    []PhysicalVolume
	Volumes     []LogicalVolume // in the order in which they take space
}

// PhysicalVolume is a partition, or the whole disk, given to LVM.
type PhysicalVolume struct {
	Node
	Base string
	ID   string
	// HeaderBytes is the room for the label and the metadata, before the extents.
	HeaderBytes int64
}

// VolumeType is a kind of logical volume.
type VolumeType string

// The kinds of logical volume, spelt as the YAML's type key spells them.
const (
	Linear   VolumeType = "linear"
	ThinPool VolumeType = "thin-pool"
	Thin     VolumeType = "thin"
)

// LogicalVolume is a linear volume, a thin pool or a thin volume.
type LogicalVolume struct {
	Node
	ID        string
	Type      VolumeType
	Pool      string // of a thin volume
	Size      Amount
	PercentOf string // VG, FREE or PVS, when Size is a share
	Extents   int64  // when the size is a count of extents
	Tags      []string
	Settings  PoolSettings // of a thin pool
}

// PoolSettings is what only a thin pool has.
type PoolSettings struct {
	DataID, MetadataID        string // of its two hidden volumes
	ChunkBytes, MetadataBytes int64  // 0 leaves the choice to Place
	Discards                  string
	Spare, ErrorWhenFull      bool
}

// VolumeOf returns the logical volume that holds a filesystem, or nils.
func (l *Layout) VolumeOf(fs *Filesystem) (*VolumeGroup, *LogicalVolume) {
	for i := range l.VolumeGroups {
		group := &l.VolumeGroups[i]
		if index := group.Index(fs.Base); index >= 0 {
			return group, &group.Volumes[index]
		}
	}
	return nil, nil
}

// Index returns the place of a logical volume in Volumes, or -1.
func (g *VolumeGroup) Index(name string) int {
	return slices.IndexFunc(g.Volumes, func(v LogicalVolume) bool { return v.Name == name })
}

// MapperName returns a volume's name in /dev/mapper.
func (g *VolumeGroup) MapperName(v *LogicalVolume) string {
	return strings.ReplaceAll(g.Name, "-", "--") + "-" + strings.ReplaceAll(v.Name, "-", "--")
}

const (
	leastChunk       = 64 * kib
	mostChunk        = gib
	mostPoolMetadata = 15 * gib
	longestLVMName   = 110 // of a group and a volume together, with room for LVM's suffixes
)

var (
	extentsPattern = regexp.MustCompile(`^([0-9]{1,12})(?:%(VG|FREE|PVS))?$`)
	lvmName        = regexp.MustCompile(`^[A-Za-z0-9+_.][-A-Za-z0-9+_.]*$`)
	lvmTag         = regexp.MustCompile(`^[-A-Za-z0-9+_./=!:&#]{1,1000}$`)
	reservedName   = regexp.MustCompile(`^(snapshot|pvmove)|_(cdata|cmeta|corig|cpool|cvol|iorig|imeta|mimage|mlog|pmspare|rimage|rmeta|tdata|tmeta|vdata|vorigin|wcorig)`)
)

func (p *parser) readLVM(m *mapping) {
	entries := m.entries("pvs", "physical volume")
	p.readEach(entries, p.readPhysicalVolume)
	p.readEach(m.entries("vgs", "volume group"), p.readVolumeGroup)
	p.readEach(m.entries("lvs", "logical volume"), p.readLogicalVolume)
	for _, entry := range entries {
		if p.usedBy[entry.Name] == "" {
			entry.fail("", "is in no volume group; list it in the base of one, or remove it")
		}
	}
}

func (p *parser) newLVMID(m *mapping) string { return strings.ReplaceAll(p.newUUID(m), "-", "") }

// readLVMOptions adds the options that only answer a program's questions.
func (m *mapping) readLVMOptions(program string, table arguments.Table) {
	table["-f -ff --force"], table["-y --yes"] = nil, nil
	if err := table.Read(program, m.texts("options")); err != nil {
		m.fail("options", "%v", err)
	}
}

func addTag(tags *[]string) arguments.Setter {
	return func(tag string) error {
		if tag = strings.TrimPrefix(tag, "@"); !lvmTag.MatchString(tag) {
			return errors.New("use letters, digits and _ + . - / = ! : & #")
		}
		*tags = append(*tags, tag)
		return nil
	}
}

func (m *mapping) checkLVMName() {
	if !lvmName.MatchString(m.Name) || m.Name == "." || m.Name == ".." {
		m.fail("name", "LVM cannot keep the name %q; use letters, digits and + _ . -, and do not start with -", m.Name)
	}
}

func (p *parser) readPhysicalVolume(m *mapping) {
	base := m.text("base", "")
	p.claim(m, base, "partition", "local_loop")
	metadata, alignment := int64(0), int64(mib)
	m.readLVMOptions("pvcreate", arguments.Table{
		"--metadatasize":  arguments.Number(&metadata, mib, 0, gib),
		"--dataalignment": arguments.Number(&alignment, kib, 4*kib, gib),
	})
	header := sparse.RoundUp(max(metadata+4*kib, mib), sparse.RoundUp(alignment, 4*kib))
	p.physical[m.Name] = PhysicalVolume{Node: m.Node, Base: base, ID: p.newLVMID(m), HeaderBytes: header}
}

func (p *parser) readVolumeGroup(m *mapping) {
	group := VolumeGroup{Node: m.Node, ID: p.newLVMID(m), SpareID: p.newLVMID(m), ExtentBytes: 4 * mib}
	m.checkLVMName()
	m.readLVMOptions("vgcreate", arguments.Table{
		"-s --physicalextentsize": arguments.Number(&group.ExtentBytes, mib, 128*kib, 16*gib),
		"--addtag":                addTag(&group.Tags),
	})
	if group.ExtentBytes%(128*kib) != 0 {
		m.fail("options", "the extent size is not a multiple of 128k; give one such as 4m")
	}
	bases := m.texts("base")
	if len(bases) == 0 {
		m.fail("base", "base is missing; list the group's physical volumes in it")
	}
	for _, base := range bases {
		if p.claim(m, base, "physical volume") {
			group.Physical = append(group.Physical, p.physical[base])
		}
	}
	p.layout.VolumeGroups = append(p.layout.VolumeGroups, group)
}

func (p *parser) readLogicalVolume(m *mapping) {
	volume := LogicalVolume{Node: m.Node, ID: p.newLVMID(m), Type: Linear, Pool: m.text("thin-pool", "")}
	if volume.Pool != "" {
		volume.Type = Thin
	}
	volume.Type = VolumeType(strings.ToLower(m.text("type", string(volume.Type))))
	base := m.text("base", "")
	if m.checkLVMName(); reservedName.MatchString(m.Name) {
		m.fail("name", "LVM keeps names with %q for itself; choose another", reservedName.FindString(m.Name))
	}
	if length := len(strings.ReplaceAll(base+m.Name, "-", "--")); length > longestLVMName {
		m.fail("name", "with its group's, the name has %d characters and LVM keeps %d; shorten one", length, longestLVMName)
	}
	// A new volume holds only zeros, so there is nothing to zero or wipe.
	options := arguments.Table{"--addtag": addTag(&volume.Tags), "-W --wipesignatures": arguments.OneOf(nil, "y", "n")}
	switch volume.Type {
	case Linear, Thin:
		options["-Z --zero"] = arguments.OneOf(nil, "y", "n")
	case ThinPool:
		m.kind = "thin pool"
		p.addPoolOptions(m, options, &volume.Settings)
	default:
		m.fail("type", "unknown volume type %q; use thin-pool or thin, or remove the key", volume.Type)
	}
	m.readLVMOptions("lvcreate", options)
	if volume.Settings.ChunkBytes%leastChunk != 0 {
		m.fail("options", "the chunk size is not a multiple of 64k; give one such as 256k")
	}
	readVolumeSize(m, &volume)
	p.refer(m, base, "volume group")
	for i := range p.layout.VolumeGroups {
		if group := &p.layout.VolumeGroups[i]; group.Name == base {
			if pool := group.Index(volume.Pool); volume.Type == Thin && (pool < 0 || group.Volumes[pool].Type != ThinPool) {
				m.fail("thin-pool", "no thin pool named %q comes before this volume in %s; list the pool first and name it in thin-pool", volume.Pool, base)
			}
			group.Volumes = append(group.Volumes, volume)
		}
	}
}

func (p *parser) addPoolOptions(m *mapping, options arguments.Table, s *PoolSettings) {
	*s = PoolSettings{DataID: p.newLVMID(m), MetadataID: p.newLVMID(m), Discards: "passdown", Spare: true}
	options["-c --chunksize"] = arguments.Number(&s.ChunkBytes, kib, leastChunk, mostChunk)
	options["--poolmetadatasize"] = arguments.Number(&s.MetadataBytes, mib, 2*mib, mostPoolMetadata)
	options["--poolmetadataspare"] = arguments.Switch(&s.Spare)
	options["--errorwhenfull"] = arguments.Switch(&s.ErrorWhenFull)
	options["--discards"] = arguments.OneOf(&s.Discards, "passdown", "nopassdown", "ignore")
	// Logs and inode tables are left out of the pool, and must stay zeros when first used.
	options["-Z --zero"] = arguments.OneOf(nil, "y")
}

func readVolumeSize(m *mapping, volume *LogicalVolume) {
	extents := m.text("extents", "")
	if m.value("size") != nil {
		volume.Size.Bytes = m.bytes("size", 0)
		return
	}
	match := extentsPattern.FindStringSubmatch(strings.ToUpper(extents))
	switch {
	case volume.Type == Thin:
		m.fail("extents", "a thin volume takes no extents of its own; write `size: 1GiB`")
		return
	case match == nil:
		m.fail("extents", "the volume has no usable size; write `size: 1GiB`, `extents: 20%%VG` or `extents: 100%%FREE`")
		return
	}
	count, _ := strconv.ParseInt(match[1], 10, 64)
	if volume.PercentOf = match[2]; volume.PercentOf == "" {
		volume.Extents = count
	} else if volume.Size.Percent = float64(count); count == 0 || count > 100 {
		m.fail("extents", "extents is %s; give from 1%% to 100%%", extents)
	}
}
