// Package pyjson holds JSON documents the way Python does, because the
// files that the node tools write must match those of the Python tools byte
// for byte: objects keep their key order, integers keep any size, and floats
// and strings are printed as json.dumps prints them.
//
// A Value is immutable and its zero value is null. Accessors never fail: the
// wrong kind gives an empty result, so look-ups can be chained.
package pyjson

import (
	"iter"
	"math/big"
	"slices"
	"strconv"
)

// Kind is the JSON type of a Value.
type Kind uint8

// The kinds. Integers and floats are apart since they print differently.
const (
	Null Kind = iota
	Bool
	Int
	Float
	String
	List
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "boolean", "integer", "float", "string", "list", "object"}[k]
}

// Value is one JSON value.
type Value struct {
	kind    Kind
	text    string // a string's content, or the printed form of another scalar
	items   []Value
	members []Member
}

// Member is one key of an object with its value.
type Member struct {
	Key   string
	Value Value
}

// NewString returns a string value.
func NewString(s string) Value { return Value{kind: String, text: s} }

// NewInt returns an integer value.
func NewInt(n int) Value { return Value{kind: Int, text: strconv.Itoa(n)} }

// NewBool returns a boolean value.
func NewBool(b bool) Value { return Value{kind: Bool, text: strconv.FormatBool(b)} }

// NewList returns a list of the items.
func NewList(items ...Value) Value { return Value{kind: List, items: items} }

// NewStrings returns a list of strings.
func NewStrings(texts []string) Value {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = NewString(text)
	}
	return NewList(items...)
}

// NewObject returns an object. A repeated key keeps its first position and its
// last value.
func NewObject(members ...Member) Value {
	unique := make([]Member, 0, len(members))
	position := make(map[string]int, len(members))
	for _, member := range members {
		if i, seen := position[member.Key]; seen {
			unique[i] = member
			continue
		}
		position[member.Key] = len(unique)
		unique = append(unique, member)
	}
	return Value{kind: Object, members: unique}
}

// Kind returns the value's JSON type.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether the value is null, which Get also gives for a missing key.
func (v Value) IsNull() bool { return v.kind == Null }

// Text returns a string's content, nothing for null, and JSON for the rest.
func (v Value) Text() string {
	if v.kind == List || v.kind == Object {
		return v.JSON()
	}
	return v.text
}

// Items returns a list's items. The caller must not change them.
func (v Value) Items() []Value { return v.items }

// Members returns an object's members in order. The caller must not change them.
func (v Value) Members() []Member { return v.members }

// All iterates over an object's keys and values in order.
func (v Value) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, member := range v.members {
			if !yield(member.Key, member.Value) {
				return
			}
		}
	}
}

// Find returns the value of an object's key and whether the key is there.
func (v Value) Find(key string) (Value, bool) {
	for _, member := range v.members {
		if member.Key == key {
			return member.Value, true
		}
	}
	return Value{}, false
}

// Get descends through objects by the keys. It returns null if one is missing.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		v, _ = v.Find(key)
	}
	return v
}

// With returns a copy of an object in which the key has the given value.
func (v Value) With(key string, value Value) Value {
	return Update(v, NewObject(Member{key, value}))
}

// Truthy is Python's truth: null, false, zero and anything empty are false.
func (v Value) Truthy() bool {
	switch v.kind {
	case Bool:
		return v.text == "true"
	case Int, Float:
		return v.text != "0" && v.text != "0.0" && v.text != "-0.0"
	default:
		return len(v.text)+len(v.items)+len(v.members) > 0
	}
}

// Equal compares by content: key order does not count, and 1 equals 1.0.
func Equal(a, b Value) bool {
	if a.kind != b.kind {
		return sameNumber(a, b) || sameNumber(b, a)
	}
	if a.text != b.text || len(a.members) != len(b.members) {
		return false
	}
	sameMember := func(x, y Member) bool { return x.Key == y.Key && Equal(x.Value, y.Value) }
	return slices.EqualFunc(a.items, b.items, Equal) &&
		slices.EqualFunc(sortedMembers(a), sortedMembers(b), sameMember)
}

func sameNumber(integer, float Value) bool {
	if integer.kind != Int || float.kind != Float {
		return false
	}
	x, _ := new(big.Rat).SetString(integer.text)
	y, finite := new(big.Rat).SetString(float.text)
	return finite && x.Cmp(y) == 0
}

// Update returns the object base with the keys of over replacing its own.
func Update(base, over Value) Value {
	return NewObject(slices.Concat(base.members, over.members)...)
}

// Merge lays over on top of base. Objects merge at every depth, anything else
// replaces, and keys stay where they were first seen.
func Merge(base, over Value) Value {
	if base.kind != Object || over.kind != Object {
		return over
	}
	below := make(map[string]Value, len(base.members))
	for key, value := range base.All() {
		below[key] = value
	}
	members := slices.Clone(base.members)
	for key, value := range over.All() {
		members = append(members, Member{key, Merge(below[key], value)})
	}
	return NewObject(members...)
}
