package estimate

import (
	"cmp"
	"path"

	"github.com/ingot/ingot/formats/internal/filesystem/arguments"
	"github.com/ingot/ingot/formats/internal/filesystem/subtree"
	"github.com/ingot/ingot/formats/tree"
)

// The geometry that package xfs pins.
const (
	XFSBlockSize = 4096
	XFSInodeSize = 512
)

const (
	xfsLeastLog   = 16 * mib
	xfsMostLog    = 2038 * mib
	xfsMostGroup  = 1<<28 - 1 // blocks
	xfsForkBytes  = 336       // of an inode, for data and attributes
	xfsChunkBytes = 64 * XFSInodeSize
)

// XFSOptions is what mkfs.xfs's arguments ask for.
type XFSOptions struct {
	Reflink, BigTime, InodeTreeCounts bool
	SectorSize, InodePercent          int64

	groups, logBytes int64
}

// ReadXFSOptions reads mkfs.xfs's arguments.
func ReadXFSOptions(options []string) (XFSOptions, error) {
	o := XFSOptions{Reflink: true, InodePercent: 25, groups: 4}
	only := func(values ...string) arguments.Setter { return arguments.OneOf(nil, values...) }
	sector := "512"
	err := arguments.Table{
		"-f": nil, "-q": nil, "-K": nil,
		"-b": arguments.List(arguments.Table{"size": only("4096", "4k")}),
		"-s": arguments.List(arguments.Table{"size": arguments.OneOf(&sector, "512", "4096", "4k")}),
		"-d": arguments.List(arguments.Table{"agcount": arguments.Number(&o.groups, 1, 2, 1000)}),
		"-l": arguments.List(arguments.Table{
			"size": arguments.Number(&o.logBytes, 1, xfsLeastLog, xfsMostLog), "version": only("2"), "lazy-count": only("1"), "internal": only("1"),
		}),
		"-n": arguments.List(arguments.Table{"ftype": only("1"), "parent": only("0"), "size": only("4096", "4k")}),
		"-i": arguments.List(arguments.Table{
			"maxpct": arguments.Number(&o.InodePercent, 1, 0, 100),
			"size":   only("512"), "sparse": only("1"), "nrext64": only("0"), "exchange": only("0"),
		}),
		"-m": arguments.List(arguments.Table{
			"reflink": arguments.Switch(&o.Reflink), "bigtime": arguments.Switch(&o.BigTime), "inobtcount": arguments.Switch(&o.InodeTreeCounts),
			"crc": only("1"), "finobt": only("1"), "rmapbt": only("0"),
		}),
	}.Read("mkfs.xfs", options)
	if o.SectorSize = 4096; sector == "512" {
		o.SectorSize = 512
	}
	return o, err
}

// XFSGeometry divides a filesystem into allocation groups. Sizes are in blocks.
type XFSGeometry struct {
	Blocks, Groups, GroupBlocks, LogBlocks int64
}

// Geometry follows mkfs.xfs. Groups is below 2 if the size is too small.
func (o XFSOptions) Geometry(size int64) XFSGeometry {
	log := int64(xfsLeastLog)
	if size >= 300*mib {
		log = min(max(size/2048, 64*mib), xfsMostLog)
	}
	g := XFSGeometry{Blocks: size / XFSBlockSize, LogBlocks: cmp.Or(o.logBytes, log) / XFSBlockSize}
	g.Groups = max(min(o.groups, g.Blocks/g.leastGroup()), divideUp(g.Blocks, xfsMostGroup), 1)
	g.GroupBlocks = divideUp(g.Blocks, g.Groups)
	return g
}

// leastGroup is the size of a group that can hold the log.
func (g XFSGeometry) leastGroup() int64 { return g.LogBlocks + g.LogBlocks/32 + 1280 }

// Headroom is what files may not take of a group. It holds the group's index of
// inodes, and the space that the kernel reserves for its indexes to grow.
func (g XFSGeometry) Headroom() int64 { return g.GroupBlocks/100 + 64 }

// XFS estimates an xfs filesystem.
func XFS(content *subtree.Part, options []string) Estimate {
	o, _ := ReadXFSOptions(options)
	names := map[string]struct{ count, bytes int64 }{}
	for _, e := range content.Entries {
		dir := names[path.Dir(e.Path)]
		dir.count, dir.bytes = dir.count+1, dir.bytes+int64(len(path.Base(e.Path)))
		names[path.Dir(e.Path)] = dir
	}
	var blocks, inodes int64
	for _, e := range content.Entries {
		if e.HardLink != "" {
			continue
		}
		fork, attributeBlocks := xfsAttributes(e)
		blocks, inodes = blocks+attributeBlocks, inodes+1
		switch dir := names[e.Path]; {
		case e.Type == tree.Regular:
			data, runs := dataBlocks(content, e, XFSBlockSize)
			// A file that is larger than the smallest group can lie in several.
			if blocks += data; runs > 1 || e.Size >= xfsLeastLog {
				blocks += runs/200 + 2
			}
		case e.Type == tree.Symlink && int64(len(e.Target)) > fork:
			blocks++
		case e.Type != tree.Directory || 6+8*dir.count+dir.bytes <= fork:
		case 128+27*dir.count+dir.bytes <= XFSBlockSize:
			blocks++
		default:
			blocks += (19*dir.count+dir.bytes)/3700 + dir.count/450 + 5
		}
	}
	used := blocks*XFSBlockSize + (inodes/64+2)*xfsChunkBytes
	return Estimate{Content: used, Need: func(size int64) int64 {
		g := o.Geometry(size)
		bookkeeping := (g.LogBlocks + g.Groups*(g.Headroom()+32)) * XFSBlockSize
		// The kernel keeps this much from every user, to finish transactions.
		reserve := min(size/20, 32*mib)
		return max(used+bookkeeping+reserve, 2*g.leastGroup()*XFSBlockSize)
	}}
}

// xfsAttributes returns the bytes of an inode that its attributes leave free,
// and the blocks that they take outside it.
func xfsAttributes(e *tree.Entry) (fork, blocks int64) {
	if len(e.Xattrs) == 0 {
		return xfsForkBytes, 0
	}
	var bytes int64
	for _, x := range e.Xattrs {
		value := int64(len(x.Value))
		if x.Name == "system.posix_acl_access" || x.Name == "system.posix_acl_default" {
			value += value / 2
		}
		bytes += 3 + int64(len(x.Name)) + value
	}
	if bytes < 255 {
		return xfsForkBytes - max(bytes+12, 40), 0
	}
	return 56, (bytes+20*int64(len(e.Xattrs)))/1000 + 2
}
