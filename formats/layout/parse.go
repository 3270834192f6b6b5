package layout

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/hashicorp/go-multierror"
	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/text/suggest"
	"github.com/ingot/ingot/internal/text/yamldoc"
)

// Options are the settings that come from outside the YAML. Zero values mean
// upstream's defaults. The first five apply only to the node mkfs_root.
type Options struct {
	RootType        string // FS_TYPE
	RootLabel       string // ROOT_LABEL
	MkfsOptions     string // --mkfs-options
	MaxOnlineResize string // --max-online-resize
	JournalMiB      int    // DIB_JOURNAL_SIZE
	BlockSize       int    // DIB_BLOCK_SIZE

	// Random is the source of every id; nil means crypto/rand.
	Random io.Reader
}

// nodeKinds are in the order in which they are read: a node's base is always
// of an earlier kind.
var nodeKinds = []string{"local_loop", "partitioning", "lvm", "mkfs", "mount", "fstab"}

type parser struct {
	layout   *Layout
	options  Options
	problems *multierror.Error
	mappings int

	nodes    map[string][]*mapping // by kind, in graph form
	named    map[string]*mapping
	usedBy   map[string]string // each base's one user
	mounted  map[string]*Filesystem
	physical map[string]PhysicalVolume
}

// Parse reads a layout and reports all its mistakes together. The source names
// the YAML in messages.
func Parse(source string, yamlText []byte, options Options) (*Layout, error) {
	options.Random = cmp.Or(options.Random, rand.Reader)
	options.JournalMiB = cmp.Or(options.JournalMiB, defaultJournalMiB)
	p := &parser{
		layout:   &Layout{Source: source, SectorSize: 512, Align: mib, JournalBytes: int64(options.JournalMiB) * mib},
		options:  options,
		nodes:    map[string][]*mapping{},
		named:    map[string]*mapping{},
		usedBy:   map[string]string{},
		mounted:  map[string]*Filesystem{},
		physical: map[string]PhysicalVolume{},
	}
	document := yamldoc.Parse(source, yamlText)
	if err := document.Err(); err != nil {
		return nil, err
	}
	if document.Root.Kind != yaml.SequenceNode {
		return nil, fmt.Errorf("%s: a layout is a YAML list that starts `- local_loop:`; name a file as file:///path", source)
	}
	for _, item := range document.Root.Content {
		p.addItem(item)
	}
	if p.mappings <= maxMappings {
		p.readNodes()
	}
	if p.mappings > maxMappings {
		return nil, fmt.Errorf("%s: more than %d nodes; remove the alias that refers to itself", source, maxMappings)
	}
	if p.problems != nil {
		return nil, p.problems
	}
	return p.layout, nil
}

func (l *Layout) errorAt(n Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s: %s", l.Source, n.Line, n.Name, fmt.Sprintf(format, args...))
}

func (p *parser) fail(n Node, format string, args ...any) {
	p.problems = multierror.Append(p.problems, p.layout.errorAt(n, format, args...))
}

func (p *parser) addItem(n *yaml.Node) {
	item := p.mapping("list item", n)
	if len(item.order) != 1 {
		item.fail("", "has %d keys, not one; write `- KIND:` and indent the node's own keys below it", len(item.order))
		return
	}
	kind := item.order[0]
	if !slices.Contains(nodeKinds, kind) {
		item.fail("", "unknown node type %q; %s", kind, suggest.Hint(kind, nodeKinds))
		return
	}
	p.addNode(kind, item.values[kind], "")
}

// addNode turns tree form into graph form.
func (p *parser) addNode(kind string, n *yaml.Node, parent string) {
	m := p.mapping(kind, n)
	m.base = parent
	if bases := m.texts("base"); len(bases) > 0 {
		m.base = bases[0]
		if len(bases) > 1 && kind != "lvm" {
			m.fail("base", "has %d bases; name one", len(bases))
		}
	}
	if m.base != "" {
		m.Name = kind + "_" + m.base
	}
	m.Name = cmp.Or(m.text("name", ""), m.Name)
	p.nodes[kind] = append(p.nodes[kind], m)
	p.addChildren(m)
	if kind == "partitioning" {
		for _, entry := range m.entries("partitions", "partition") {
			entry.base = m.Name
			p.nodes["partition"] = append(p.nodes["partition"], entry)
			p.addChildren(entry)
		}
	}
}

func (p *parser) addChildren(m *mapping) {
	m.known = append(m.known, nodeKinds...)
	for _, key := range m.order {
		if slices.Contains(nodeKinds, key) {
			p.addNode(key, m.values[key], m.Name)
		}
	}
}

func (p *parser) readNodes() {
	p.readEach(p.nodes["local_loop"], p.readDisk)
	p.readEach(p.nodes["partitioning"], p.readTable)
	p.readEach(p.nodes["partition"], p.readPartition)
	p.readEach(p.nodes["lvm"], p.readLVM)
	p.readEach(p.nodes["mkfs"], p.readFilesystem)
	p.readEach(p.nodes["mount"], p.readMount)
	p.readEach(p.nodes["fstab"], p.readFstab)

	whole := Node{Name: "layout", Line: 1}
	if len(p.nodes["local_loop"]) == 0 {
		p.fail(whole, "there is no disk; start with `- local_loop: {name: image0}`")
	}
	if p.layout.Root() == nil {
		p.fail(whole, "nothing is mounted at /; give one mkfs node `mount: {mount_point: /}`")
	}
}

func (p *parser) readEach(nodes []*mapping, read func(*mapping)) {
	for _, m := range nodes {
		if first := p.named[m.Name]; first == nil {
			p.named[m.Name] = m
		} else if m.Name != m.kind {
			m.fail("name", "line %d uses this name too; rename one of them", first.Line)
		}
		read(m)
		m.warnOfUnknownKeys()
	}
}

// claim makes m the one user of a base of the given kinds.
func (p *parser) claim(m *mapping, base string, kinds ...string) bool {
	if !p.refer(m, base, kinds...) {
		return false
	}
	if user, taken := p.usedBy[base]; taken {
		m.fail("base", "%s is already the base of %s; give each its own", base, user)
		return false
	}
	p.usedBy[base] = m.Name
	return true
}

func (p *parser) refer(m *mapping, base string, kinds ...string) bool {
	wanted := strings.Join(kinds, " or ")
	switch target := p.named[base]; {
	case base == "":
		m.fail("base", "base is missing; name a %s in it, or nest this node in one", wanted)
	case target == nil:
		m.fail("base", "no %s is named %q; %s", wanted, base, p.hintAtBase(base, kinds))
	case !slices.Contains(kinds, target.kind):
		m.fail("base", "base %s is a %s; name a %s", base, target.kind, wanted)
	default:
		return true
	}
	return false
}

func (p *parser) hintAtBase(base string, kinds []string) string {
	names := slices.DeleteFunc(sortedKeys(p.named), func(name string) bool { return !slices.Contains(kinds, p.named[name].kind) })
	if len(names) == 0 {
		return "add one"
	}
	return suggest.Hint(base, names)
}

func (p *parser) newUUID(m *mapping) string {
	id, err := uuid.NewRandomFromReader(p.options.Random)
	if err != nil {
		m.fail("", "choose an id: %v", err)
	}
	return id.String()
}

func (p *parser) readDisk(m *mapping) {
	l := p.layout
	if l.Disk.Name != "" {
		m.fail("", "an image is one disk, and %s is already that; remove one local_loop", l.Disk.Name)
	}
	m.required("name", "image0")
	m.text("directory", "") // the caller chooses where the disk goes
	l.Disk = m.Node
	l.FixedBytes = m.bytes("size", 0)
	switch size := cmp.Or(p.options.BlockSize, m.number("block_size", 512)); size {
	case 512, 4096:
		l.SectorSize = int64(size)
	default:
		m.fail("block_size", "sectors of %d bytes are not supported; set block_size or DIB_BLOCK_SIZE to 512 or 4096", size)
	}
}
