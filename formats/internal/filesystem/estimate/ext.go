package estimate

import (
	"cmp"
	"math"
	"path"
	"strconv"
	"strings"

	"github.com/ingot/ingot/formats/internal/filesystem/subtree"
	"github.com/ingot/ingot/formats/tree"
)

// The geometry that package ext pins, unless options say otherwise.
const (
	ExtBlockSize  = 4096
	ExtInodeSize  = 256
	ExtInodeRatio = 16384
)

const (
	inlineTarget = 59  // the longest link target that an inode holds itself
	inodeFields  = 168 // the bytes of an inode that attributes cannot use
	descriptor   = 64  // the size of a group descriptor
)

// The estimators of the ext family.
var (
	Ext2 = extFlavour{}.estimate
	Ext3 = extFlavour{journal: true}.estimate
	Ext4 = extFlavour{journal: true, extents: true}.estimate
)

type extFlavour struct{ journal, extents bool }

// ExtOptions is what mke2fs's arguments say about space.
type ExtOptions struct {
	BlockSize, InodeSize, InodeRatio int64

	inodes, journalMiB, groupBlocks int64
	resize                          bool
	journal, noExtents              bool
}

// ReadExtOptions reads mke2fs's arguments. It leaves mistakes to mke2fs.
func ReadExtOptions(options []string) ExtOptions {
	o := ExtOptions{BlockSize: ExtBlockSize, InodeSize: ExtInodeSize, InodeRatio: ExtInodeRatio}
	for i, option := range options {
		if len(option) < 2 || option[0] != '-' {
			continue
		}
		value := option[2:]
		if value == "" && i+1 < len(options) {
			value = options[i+1]
		}
		o.apply(option[1], value)
	}
	return o
}

func (o *ExtOptions) apply(flag byte, value string) {
	set := func(field *int64, text string, low, high int64) {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && n >= low && n <= high {
			*field = n
		}
	}
	switch flag {
	case 'b':
		set(&o.BlockSize, value, 1024, 65536)
	case 'g':
		set(&o.groupBlocks, value, 256, 65528)
	case 'I':
		set(&o.InodeSize, value, 128, 65536)
	case 'i':
		set(&o.InodeRatio, value, 1024, 64*mib)
	case 'N':
		set(&o.inodes, value, 1, math.MaxUint32)
	case 'E':
		o.resize = o.resize || strings.Contains(value, "resize=")
	case 'O':
		o.noExtents = o.noExtents || strings.Contains(value, "^extent")
		o.journal = o.journal || strings.Contains(","+value, ",has_journal")
	case 'j':
		o.journal = true
	case 'J':
		o.journal = true
		for setting := range strings.SplitSeq(value, ",") {
			set(&o.journalMiB, strings.TrimPrefix(setting, "size="), 1, mib)
		}
	}
}

func (o ExtOptions) perGroup() int64 { return cmp.Or(o.groupBlocks, 8*o.BlockSize) }

// Inodes returns how many inodes a filesystem gets: what the options ask for,
// or more where that would leave the tree's entries little room.
func (o ExtOptions) Inodes(size int64, entries int) int64 {
	asked := o.inodes
	if asked == 0 {
		asked = min(size/o.InodeRatio, math.MaxUint32)
	}
	// mke2fs rounds each group's share down to a multiple of 8.
	rounding := 8 * divideUp(size, o.perGroup()*o.BlockSize)
	return max(asked, int64(entries)*5/4+64+rounding)
}

func (f extFlavour) estimate(content *subtree.Part, options []string) Estimate {
	o := ReadExtOptions(options)
	o.journal, o.noExtents = o.journal || f.journal, o.noExtents || !f.extents
	data := o.contentBlocks(content)
	return Estimate{Content: data * o.BlockSize, Need: func(size int64) int64 {
		blocks := size / o.BlockSize
		journal := o.journalBlocks(blocks)
		// mke2fs gives a journal no more than half of the free blocks.
		used := journal + max(journal, data+data/200)
		return (used + o.bookkeeping(blocks, o.Inodes(size, len(content.Entries)))) * o.BlockSize
	}}
}

func (o ExtOptions) contentBlocks(t *subtree.Part) int64 {
	var blocks int64
	directories := map[string]int64{}
	for _, e := range t.Entries {
		directories[path.Dir(e.Path)] += 8 + divideUp(int64(len(path.Base(e.Path))), 4)*4
		if e.HardLink == "" || e.Type == tree.Symlink {
			blocks += o.inodeBlocks(t, e)
		}
	}
	for _, size := range directories {
		// A block can waste up to one long name, and a checksum, at its end.
		extra := size / (o.BlockSize - 300)
		blocks += extra + divideUp(extra, 64)
	}
	return blocks
}

func (o ExtOptions) inodeBlocks(t *subtree.Part, e *tree.Entry) int64 {
	var blocks, attributes int64
	for _, x := range e.Xattrs {
		_, name, _ := strings.Cut(x.Name, ".")
		attributes += 16 + divideUp(int64(len(name)), 4)*4 + divideUp(int64(len(x.Value)), 4)*4
	}
	if attributes > max(o.InodeSize-inodeFields, 0) {
		blocks++
	}
	switch {
	case e.Type == tree.Directory, len(e.Target) > inlineTarget:
		blocks++
	case e.Type == tree.Regular:
		data, _ := dataBlocks(t, e, o.BlockSize)
		span := divideUp(e.Size, o.BlockSize)
		blocks += data
		if o.noExtents && span > 12 {
			blocks += min(3*data, 1+divideUp(span, o.BlockSize/4-2)+span/(12+o.BlockSize/4))
		} else if data < span {
			blocks += divideUp(data, o.BlockSize/16)
		}
	}
	return blocks
}

// journalBlocks follows ext2fs_default_journal_size.
func (o ExtOptions) journalBlocks(blocks int64) int64 {
	switch {
	case !o.journal:
		return 0
	case o.journalMiB != 0:
		return o.journalMiB * mib / o.BlockSize
	case blocks < 32<<10:
		return 1024
	case blocks < 256<<10:
		return 4096
	case blocks < 512<<10:
		return 8192
	}
	return min(max(16384, blocks/128), 262144)
}

// bookkeeping counts inode tables, bitmaps, and the superblock and descriptors
// with their copies.
func (o ExtOptions) bookkeeping(blocks, inodes int64) int64 {
	groups := max(divideUp(blocks, o.perGroup()), divideUp(inodes, 8*o.BlockSize))
	// Descriptors are reserved for growth to 1024 times the size.
	reserved := min(divideUp(1024*groups*descriptor, o.BlockSize), o.BlockSize/4)
	if o.resize {
		reserved = o.BlockSize / 4
	}
	header := 1 + divideUp(groups*descriptor, o.BlockSize) + reserved
	copies := min(groups, 2)
	for _, base := range []int64{3, 5, 7} {
		for group := base; group < groups; group *= base {
			copies++
		}
	}
	group := 3 + divideUp(inodes*o.InodeSize, groups*o.BlockSize)
	total := groups*group + copies*header + 64 + o.journalBlocks(blocks)/256
	if groups > 1 {
		// mke2fs drops a last group that is too short to be of use.
		total += group + header + 50
	}
	return total
}
