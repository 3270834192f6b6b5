package elements

import (
	"bytes"
	"encoding/gob"
	"io/fs"
	"os"
	"slices"
	"time"
)

// encodedSet is a Set without its open folders and pointers.
type encodedSet struct {
	Elements []Element
	Warnings []string
	Files    map[string]encodedEntry
}

type encodedEntry struct {
	Owner    int
	Mode     fs.FileMode
	Modified time.Time
	Link     string
}

// GobEncode lets a set pass to another process of the same program on the same
// host. It leaves out the elements' Shadows, and is no format for storing.
func (s *Set) GobEncode() ([]byte, error) {
	encoded := encodedSet{Warnings: s.Warnings, Files: map[string]encodedEntry{}}
	for _, element := range s.Elements {
		element.FS, element.Shadows = nil, nil
		encoded.Elements = append(encoded.Elements, element)
	}
	for name, entry := range s.files {
		owner := slices.IndexFunc(s.Elements, func(e Element) bool { return e.Name == entry.owner.Name })
		encoded.Files[name] = encodedEntry{owner, entry.mode, entry.modified, entry.link}
	}
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(encoded)
	return data.Bytes(), err
}

// GobDecode is the reverse of GobEncode.
func (s *Set) GobDecode(data []byte) error {
	var encoded encodedSet
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&encoded); err != nil {
		return err
	}
	*s = Set{Elements: encoded.Elements, Warnings: encoded.Warnings, files: hooksTree{}}
	for i, element := range s.Elements {
		if s.Elements[i].FS = os.DirFS(element.Dir); element.Dir == "" {
			s.Elements[i].FS = builtIn(element.Name)
		}
	}
	for name, entry := range encoded.Files {
		s.files[name] = treeEntry{&s.Elements[entry.Owner], entry.Mode, entry.Modified, entry.Link}
	}
	return nil
}
