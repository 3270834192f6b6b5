package buildrecord

import (
	"fmt"
	"slices"
	"strings"
)

// Verdict is what the cache decided about a step.
type Verdict struct {
	Cached bool `json:"cached"`
	// InImage is set for a step that runs in the image, rather than on the host.
	InImage bool `json:"in_image,omitempty"`
	// Causes say why a step that is not Cached ran.
	Causes []Cause `json:"causes,omitempty"`
}

// Cause is one reason for which a step ran, or was not kept.
type Cause struct {
	Kind CauseKind `json:"kind"`
	// Name is the variable, path, package, address or program, if the kind has one.
	Name string `json:"name,omitempty"`
}

// CauseKind is stored, so its spellings must stay. Later releases may add kinds.
type CauseKind string

// Steps that are never taken from the cache.
const (
	CacheOff CauseKind = "cache-off"
	// AlwaysRuns is a quick task of the builder's own, or of a built-in element on the host.
	AlwaysRuns   CauseKind = "always"
	OnHost       CauseKind = "on-host"
	DeclaredSo   CauseKind = "declared-never"
	SourceUnseen CauseKind = "source-unchecked"
)

// No result is stored.
const (
	FirstRun     CauseKind = "first-run"
	FailedBefore CauseKind = "failed-before"
	Evicted      CauseKind = "evicted"
	Damaged      CauseKind = "damaged"
	Unusable     CauseKind = "unusable"
)

// An input has changed.
const (
	IngotChanged    CauseKind = "ingot"
	HookChanged     CauseKind = "hook"
	UmaskChanged    CauseKind = "umask"
	SourceChanged   CauseKind = "source"
	HostChanged     CauseKind = "host"
	VariableChanged CauseKind = "variable"
	// FileChanged and FolderChanged name a path of the hooks tree, or of the host.
	FileChanged   CauseKind = "file"
	FolderChanged CauseKind = "folder"
	// PathChanged and PackageChanged are in the image; ImageChanged stands in where neither is known.
	PathChanged    CauseKind = "image-path"
	PackageChanged CauseKind = "package"
	ImageChanged   CauseKind = "image"
	// EarlierStep names a step that would run first. Only a forecast has it.
	EarlierStep CauseKind = "earlier-step"
	// IndexChanged names a package repository, and RemoteChanged any other address.
	IndexChanged  CauseKind = "index"
	RemoteChanged CauseKind = "remote"
	// Unreachable names an address that could not be asked.
	Unreachable CauseKind = "unreachable"
	// Downloaded names a program whose downloads cannot be checked.
	Downloaded CauseKind = "download"
)

// The step shares state with something outside the image.
const (
	Mounted      CauseKind = "mount"
	MountsMoved  CauseKind = "changed-mounts"
	SharedMemory CauseKind = "shared-memory"
	Process      CauseKind = "process"
	HooksEdited  CauseKind = "changed-hooks"
	Unwatchable  CauseKind = "no-inotify"
	// SecretUsed names a secret file that the step read or copied.
	SecretUsed CauseKind = "secret"
)

var causeTexts = map[CauseKind]string{
	OnHost:       "a hook on the host can read anything",
	DeclaredSo:   "it asks never to be cached",
	SourceUnseen: "its source cannot be checked for changes",

	FirstRun:     "it has not run before",
	FailedBefore: "it failed last time",
	Evicted:      "its result is no longer in the cache",
	Damaged:      "its stored result was damaged",
	Unusable:     "its stored result cannot be used: %s",

	IngotChanged:    "the version of Ingot changed",
	HookChanged:     "the hook changed",
	UmaskChanged:    "its umask or directory changed",
	SourceChanged:   "its source changed",
	HostChanged:     "the host's %s changed",
	VariableChanged: "the variable %s changed",
	FileChanged:     "%s changed",
	FolderChanged:   "the list of files in %s changed",
	PathChanged:     "%s changed in the image",
	PackageChanged:  "the package %s changed",
	ImageChanged:    "the image so far changed",
	EarlierStep:     "%s runs before it",
	IndexChanged:    "the package index at %s changed",
	RemoteChanged:   "%s changed",
	Unreachable:     "%s cannot be checked for changes",
	Downloaded:      "what %s downloaded may have changed",

	Mounted:      "something is mounted on %q",
	MountsMoved:  "it changed the mounts",
	SharedMemory: "/dev/shm is not empty",
	Process:      "the process %s is still running",
	SecretUsed:   "it used the secret file %s",
	HooksEdited:  "it changed the hooks tree",
	Unwatchable:  "inotify cannot show which files it reads; raise fs.inotify.max_user_watches and max_user_instances",
}

// String words the cause. It is empty for one too ordinary to mention.
func (c Cause) String() string {
	text := causeTexts[c.Kind]
	if strings.Contains(text, "%") {
		return fmt.Sprintf(text, c.Name)
	}
	return text
}

// Note words the verdict. It is empty for one too ordinary to mention.
func (v Verdict) Note() string {
	if v.Cached {
		return "cached"
	}
	const mostNamed = 3
	var reasons []string
	named := v.Causes[:min(len(v.Causes), mostNamed)]
	for i, cause := range named {
		// Several of a kind share the end of their sentence.
		if i+1 < len(named) && named[i+1].Kind == cause.Kind && strings.HasPrefix(causeTexts[cause.Kind], "%s changed") {
			reasons = append(reasons, cause.Name)
		} else {
			reasons = append(reasons, cause.String())
		}
	}
	if reasons = slices.DeleteFunc(reasons, func(text string) bool { return text == "" }); len(reasons) == 0 {
		return ""
	}
	note := "runs because " + strings.Join(reasons, " and ")
	if len(v.Causes) > mostNamed {
		note += ", among other causes"
	}
	return note
}
