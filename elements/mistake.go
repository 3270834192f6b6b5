package elements

import "fmt"

// MistakeKind says what is wrong with a file of an element.
type MistakeKind int

// The kinds of [Mistake].
const (
	// Unreadable is a file that cannot be read or merged.
	Unreadable MistakeKind = iota + 1
	// BadContent is what the parser of a data file, such as pkg-map, says of it.
	BadContent
	// Clash is a path that another element has too.
	Clash
	// NotExecutable is a hook without its run bit.
	NotExecutable
	// BadName is a hook or environment file that is passed over for its name.
	BadName
	// LinkOutside is a hook that links to a file of no element in the build.
	LinkOutside
	// Misspelt is a name close to one that means something.
	Misspelt
	// NoReader is a file that does nothing without another element.
	NoReader
	// LeftOut is a file that does not get into the merged tree.
	LeftOut
	// NeedsDevice is a hook that asks for a loop device or the like, which no build has.
	NeedsDevice
)

// Mistake is a warning or an error about one file of an element.
type Mistake struct {
	Kind    MistakeKind
	Element Element
	// File is a path in the element.
	File string
	// Other is the second element of a Clash.
	Other Element
	// Err is the whole message, which names the file.
	Err error
}

func (m *Mistake) Error() string { return m.Err.Error() }

func (m *Mistake) Unwrap() error { return m.Err }

// note adds a warning whose text follows the file's path.
func (s *Set) note(kind MistakeKind, element Element, file, format string, args ...any) {
	s.addMistake(Mistake{Kind: kind, Element: element, File: file, Err: fmt.Errorf("%s%s", element.Path(file), fmt.Sprintf(format, args...))})
}

func (s *Set) addMistake(m Mistake) {
	s.Mistakes, s.Warnings = append(s.Mistakes, m), append(s.Warnings, m.Error())
}
