package ext4

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/tree"
)

const (
	attributeMagic  = 0xea020000
	attributeHeader = 16 // ext4_xattr_entry, up to its name
	// The headers of the attributes in an inode and in a block, and the end of either list.
	inodeHeader, blockHeader, listEnd = 4, 32, 4
	hChecksum                         = 16
)

// prefixes are the starts of names that are stored as an index.
var prefixes = []struct {
	text  string
	index uint8
}{
	{mkfs.AccessACL, 2}, {mkfs.DefaultACL, 3}, {"user.", 1}, {"trusted.", 4}, {"security.", 6}, {"system.", 7}, {"", 0},
}

// attribute is an extended attribute as ext4 stores it.
type attribute struct {
	fullName, name string
	index          uint8
	value          []byte
}

func padded(size int) int { return (size + 3) &^ 3 }

func (a attribute) size() int { return attributeHeader + padded(len(a.name)) + padded(len(a.value)) }

func newAttribute(x tree.Xattr) (attribute, error) {
	a := attribute{fullName: x.Name, value: x.Value}
	for _, prefix := range prefixes {
		if name, found := strings.CutPrefix(x.Name, prefix.text); found {
			a.name, a.index = name, prefix.index
			break
		}
	}
	isACL := x.Name == mkfs.AccessACL || x.Name == mkfs.DefaultACL
	if isACL || len(x.Name) > longestName {
		if err := mkfs.CheckXattr(x); err != nil {
			return a, err
		}
		a.value = shrinkACL(x.Value)
	}
	return a, nil
}

// shrinkACL follows ext4_acl_to_disk: only named users and groups keep an id.
func shrinkACL(acl []byte) []byte {
	const version, namedUser, namedGroup = 1, 0x02, 0x08
	stored := le.AppendUint32(nil, version)
	for entry := range slices.Chunk(acl[4:], 8) {
		if tag := le.Uint16(entry); tag != namedUser && tag != namedGroup {
			entry = entry[:4]
		}
		stored = append(stored, entry...)
	}
	return stored
}

// writeAttributes puts what fits in the spare end of the inode, and the rest in
// a block.
func (w *writer) writeAttributes(f *file, spare []byte) error {
	var all, inInode, inBlock []attribute
	for _, x := range f.Xattrs {
		a, err := newAttribute(x)
		if err != nil {
			return err
		}
		all = append(all, a)
	}
	// The kernel searches a block in this order.
	slices.SortFunc(all, func(a, b attribute) int {
		return cmp.Or(cmp.Compare(a.index, b.index), cmp.Compare(len(a.name), len(b.name)), cmp.Compare(a.name, b.name))
	})
	inodeRoom, blockRoom := len(spare)-inodeHeader-listEnd, blockSize-blockHeader-listEnd
	for _, a := range all {
		switch {
		case a.size() <= inodeRoom:
			inInode, inodeRoom = append(inInode, a), inodeRoom-a.size()
		case a.size() <= blockRoom:
			inBlock, blockRoom = append(inBlock, a), blockRoom-a.size()
		default:
			return fmt.Errorf("attribute %s does not fit, because ext4 keeps about %d bytes of them for a file; shorten or remove it", a.fullName, blockSize)
		}
	}
	if len(inInode) > 0 {
		le.PutUint32(spare, attributeMagic)
		putAttributes(spare[inodeHeader:], 0, inInode)
	}
	if len(inBlock) == 0 {
		return nil
	}
	number, err := w.addBlock(f)
	if err != nil {
		return err
	}
	block := make([]byte, blockSize)
	const references, blocks = uint32(1), uint32(1)
	copy(block, encode(uint32(attributeMagic), references, blocks, putAttributes(block, blockHeader, inBlock)))
	if w.checksums {
		le.PutUint32(block[hChecksum:], checksum(w.checksumSeed, encode(number), block))
	}
	w.blocks.Put(number*blockSize, block)
	f.core.AttributeBlock, f.core.AttributeBlockHi = uint32(number), uint16(number>>32)
	return nil
}

// putAttributes writes entries from an offset on and their values at the end,
// and returns the hash of them all.
func putAttributes(space []byte, at int, attributes []attribute) (hashOfAll uint32) {
	end := len(space)
	for _, a := range attributes {
		end -= padded(len(a.value))
		copy(space[end:], a.value)
		// As ext4_xattr_hash_entry did on x86 before Linux 6.2; later ones accept it.
		var hash uint32
		for i := range len(a.name) {
			hash = bits.RotateLeft32(hash, 5) ^ uint32(int8(a.name[i]))
		}
		for word := range slices.Chunk(space[end:][:padded(len(a.value))], 4) {
			hash = bits.RotateLeft32(hash, 16) ^ le.Uint32(word)
		}
		copy(space[at:], encode(uint8(len(a.name)), a.index, uint16(end), uint32(0), uint32(len(a.value)), hash, []byte(a.name)))
		at, hashOfAll = at+attributeHeader+padded(len(a.name)), bits.RotateLeft32(hashOfAll, 16)^hash
	}
	return hashOfAll
}
