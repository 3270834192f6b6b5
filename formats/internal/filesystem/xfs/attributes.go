package xfs

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/tree"
)

const (
	attributeLocal, attributeTrusted, attributeSecure = 1, 2, 4

	// Each fork keeps room for the root of a B+tree.
	leastDataFork, leastAttributeFork = 56, 40

	longestShort       = 254
	attributeLeafMagic = 0x3bee
	attributeLeafStart = 80 // after xfs_attr3_leaf_hdr
	leafEntryBytes     = 8
	largestLocal       = blockSize * 3 / 4
)

var (
	namespaces = map[string]uint8{"user": 0, "trusted": attributeTrusted, "security": attributeSecure}
	aclNames   = map[string]string{mkfs.AccessACL: "SGI_ACL_FILE", mkfs.DefaultACL: "SGI_ACL_DEFAULT"}
)

type attribute struct {
	namespace uint8
	name      string
	value     []byte
}

func convertAttribute(x tree.Xattr) attribute {
	if name, isACL := aclNames[x.Name]; isACL {
		return attribute{attributeTrusted, name, convertACL(x.Value)}
	}
	namespace, name, _ := strings.Cut(x.Name, ".")
	return attribute{namespaces[namespace], name, x.Value}
}

// convertACL turns posix_acl_xattr_entry into xfs_acl_entry.
func convertACL(posix []byte) []byte {
	le := binary.LittleEndian
	acl := encode(uint32(len(posix) / 8))
	for entry := range slices.Chunk(posix[4:], 8) {
		acl = append(acl, encode(uint32(le.Uint16(entry)), le.Uint32(entry[4:]), le.Uint16(entry[2:]), uint16(0))...)
	}
	return acl
}

// writeAttributes returns a fork whose bytes are padded to the room it takes.
func (w *writer) writeAttributes(inode *mkfs.Inode) (f fork, err error) {
	if len(inode.Xattrs) == 0 {
		return fork{format: formatExtents}, nil
	}
	var attributes []attribute
	for _, x := range inode.Xattrs {
		if err := mkfs.CheckXattr(x); err != nil {
			return f, err
		}
		attributes = append(attributes, convertAttribute(x))
	}
	if f = (fork{format: formatLocal, bytes: shortAttributes(attributes)}); f.bytes == nil {
		if f, err = w.writeAttributeBlocks(attributes, w.number(inode)); err != nil {
			return f, fmt.Errorf("its attributes: %w", err)
		}
	}
	f.bytes = append(f.bytes, make([]byte, max((len(f.bytes)+7)&^7, leastAttributeFork)-len(f.bytes))...)
	return f, nil
}

// shortAttributes returns nil if the attributes do not fit in the inode.
func shortAttributes(attributes []attribute) []byte {
	var entries []byte
	for _, a := range attributes {
		entries = append(entries, encode(uint8(len(a.name)), uint8(len(a.value)), a.namespace, []byte(a.name), a.value)...)
		if max(len(a.name), len(a.value)) > longestShort || 4+len(entries) > forkBytes-leastDataFork {
			return nil
		}
	}
	return encode(uint16(4+len(entries)), uint8(len(attributes)), uint8(0), entries)
}

// leafBytes returns the size of xfs_attr_leaf_name_local, or of _remote if the
// value needs blocks of its own.
func (a attribute) leafBytes() (size int, local bool) {
	if size := (3 + len(a.name) + len(a.value) + 3) &^ 3; size < largestLocal {
		return size, true
	}
	return (11 + len(a.name) + 3) &^ 3, false
}

func (w *writer) writeAttributeBlocks(attributes []attribute, owner uint64) (fork, error) {
	slices.SortStableFunc(attributes, func(a, b attribute) int { return cmp.Compare(hashName(a.name), hashName(b.name)) })
	var parts [][]attribute
	room := 0
	for _, a := range attributes {
		size, _ := a.leafBytes()
		if size += leafEntryBytes; size > room {
			parts, room = append(parts, nil), blockSize-attributeLeafStart
		}
		parts[len(parts)-1], room = append(parts[len(parts)-1], a), room-size
	}
	var leaves []hashBlock
	var values []unplaced
	for _, part := range parts {
		leaves = append(leaves, attributeLeaf(part, func(value []byte) uint32 {
			first := hashTreeBlocks(len(parts)) + len(values)
			values = append(values, w.remoteBlocks("XARM", value, owner)...)
			return uint32(first)
		}))
	}
	return w.writeFork(append(w.hashTree(leaves, 0, owner), values...), 0, owner, leastAttributeFork)
}

// attributeLeaf has entries at its front and names at its end. store keeps a
// large value, and returns its first block.
func attributeLeaf(attributes []attribute, store func(value []byte) uint32) hashBlock {
	var entries, names []byte
	for _, a := range attributes {
		size, local := a.leafBytes()
		name, flags := make([]byte, size), a.namespace
		if local {
			flags |= attributeLocal
			copy(name, encode(uint16(len(a.value)), uint8(len(a.name)), []byte(a.name), a.value))
		} else {
			copy(name, encode(store(a.value), uint32(len(a.value)), uint8(len(a.name)), []byte(a.name)))
		}
		names = append(name, names...)
		entries = append(entries, encode(hashName(a.name), uint16(blockSize-len(names)), flags, uint8(0))...)
	}
	freeFrom, namesFrom := attributeLeafStart+len(entries), blockSize-len(names)
	counts := []uint16{uint16(len(attributes)), uint16(len(names)), uint16(namesFrom), 0, uint16(freeFrom), uint16(namesFrom - freeFrom), 11: 0}
	return hashBlock{attributeLeafMagic, hashName(attributes[len(attributes)-1].name), encode(counts, entries, make([]byte, namesFrom-freeFrom), names)}
}
