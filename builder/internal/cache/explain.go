package cache

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/store/snapshot"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// These kinds appear only in a history.
const (
	// kindPosition is where in which journal the step started.
	kindPosition = "position"
	// kindObstacle is why the step cannot be replayed: a cause's kind, and its name.
	kindObstacle = "obstacle"
	// kindOpened is a file or folder of the hooks tree that the step opened.
	kindOpened = "opened"
)

// mostCauses is how many paths or packages a verdict names.
const mostCauses = 10

// remember notes in the history how the step went.
func (s *subject) remember(position int, observed []stepstore.Input, obstacle *buildrecord.Cause) {
	entry := append(slices.Clone(s.inputs), stepstore.Input{Kind: kindPosition, Name: s.journal.ID, Digest: strconv.Itoa(position)})
	for _, input := range observed {
		if _, fromElement := s.hooks.set.Owner(input.Name); fromElement && (input.Kind == kindFile || input.Kind == kindFolder) {
			entry = append(entry, stepstore.Input{Kind: kindOpened, Name: input.Name, Digest: s.openedDigest(input.Name)})
		}
	}
	if obstacle != nil {
		entry = append(entry, stepstore.Input{Kind: kindObstacle, Name: obstacle.Name, Digest: string(obstacle.Kind)})
	}
	s.history[s.Name] = entry
}

func (s *subject) rememberUnwatched(obstacle *buildrecord.Cause) {
	s.history[s.Name] = []stepstore.Input{{Kind: kindHook, Digest: s.hookDigest()}, {Kind: kindObstacle, Name: obstacle.Name, Digest: string(obstacle.Kind)}}
}

// lastTime returns the history's input of a kind that a step has once.
func (s *subject) lastTime(kind string) (input stepstore.Input) {
	if i := slices.IndexFunc(s.history[s.Name], func(input stepstore.Input) bool { return input.Kind == kind }); i >= 0 {
		input = s.history[s.Name][i]
	}
	return input
}

func (s *subject) failedBefore() bool {
	return s.lastTime(kindObstacle).Digest == string(buildrecord.FailedBefore)
}

// explain says how a step's key differs from that of the image's last build.
func (s *subject) explain() (causes []buildrecord.Cause) {
	before := s.history[s.Name]
	if s.lastTime(kindPosition).Kind == "" {
		return []buildrecord.Cause{{Kind: buildrecord.FirstRun}}
	}
	if s.failedBefore() {
		causes = append(causes, buildrecord.Cause{Kind: buildrecord.FailedBefore})
	}
	causes = append(causes, differences(before, s.inputs)...)
	causes = causes[:min(len(causes), 2*mostCauses)]
	switch i := slices.Index(causes, buildrecord.Cause{Kind: buildrecord.ImageChanged}); {
	case slices.Contains(causes, buildrecord.Cause{Kind: buildrecord.IngotChanged}):
		return []buildrecord.Cause{{Kind: buildrecord.IngotChanged}}
	case i >= 0:
		if paths := s.changedPaths(); len(paths) > 0 {
			return append(slices.Delete(causes, i, i+1), causesInImage(paths)...)
		}
	case len(causes) == 0:
		obstacle := s.lastTime(kindObstacle)
		return []buildrecord.Cause{{Kind: cmp.Or(buildrecord.CauseKind(obstacle.Digest), buildrecord.Evicted), Name: obstacle.Name}}
	}
	return causes
}

// differences names the inputs that only one of two lists has, or that have another digest.
func differences(before, now []stepstore.Input) (causes []buildrecord.Cause) {
	times, named := map[stepstore.Input]int{}, map[buildrecord.Cause]bool{}
	both := slices.Concat(now, before)
	for _, input := range both {
		times[input]++
	}
	for _, input := range both {
		if cause := (buildrecord.Cause{Kind: causeKinds[input.Kind], Name: input.Name}); times[input] == 1 && cause.Kind != "" && !named[cause] {
			causes, named[cause] = append(causes, cause), true
		}
	}
	return causes
}

var causeKinds = map[string]buildrecord.CauseKind{
	kindIngot: buildrecord.IngotChanged, kindHook: buildrecord.HookChanged, kindUmask: buildrecord.UmaskChanged,
	kindSource: buildrecord.SourceChanged, kindHost: buildrecord.HostChanged, kindVariable: buildrecord.VariableChanged,
	kindHostFile: buildrecord.FileChanged, kindListed: buildrecord.FileChanged, kindImage: buildrecord.ImageChanged,
	kindFile: buildrecord.FileChanged, kindFolder: buildrecord.FolderChanged,
}

// changes names what is different about an observed input whose digest is now another.
func changes(input stepstore.Input, now string) (causes []buildrecord.Cause) {
	if kind, known := causeKinds[input.Kind]; known {
		return []buildrecord.Cause{{Kind: kind, Name: input.Name}}
	}
	before, after := strings.Fields(input.Digest), strings.Fields(now)
	for _, entry := range slices.Concat(after, before) {
		name, _, isVariable := strings.Cut(entry, "=")
		cause := buildrecord.Cause{Kind: buildrecord.VariableChanged, Name: name}
		if isVariable && slices.Contains(before, entry) != slices.Contains(after, entry) && !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	if causes == nil {
		return []buildrecord.Cause{{Kind: buildrecord.FolderChanged, Name: "the elements"}}
	}
	return causes
}

// changedPaths compares the image with what it was at this step of the last build.
func (s *subject) changedPaths() []string {
	position, earlier := s.lastTime(kindPosition), s.earlier()
	length, _ := strconv.Atoi(position.Digest)
	if position.Name != earlier.ID || length > len(earlier.Changes) {
		return nil
	}
	paths := snapshot.Differences(earlier.Changes[:length], s.tree.Journal)
	if ignored := s.ignoredPaths(); ignored != nil {
		paths = slices.DeleteFunc(paths, ignored)
	}
	return paths
}

// causesInImage names the packages among sorted paths, or else the paths, with
// logs and caches last.
func causesInImage(paths []string) (causes []buildrecord.Cause) {
	packages := names{}
	for _, name := range paths {
		if file := path.Base(name); path.Dir(name) == dpkgInfo && (path.Ext(file) == ".md5sums" || path.Ext(file) == ".list") {
			withoutArch, _, _ := strings.Cut(strings.TrimSuffix(file, path.Ext(file)), ":")
			packages[withoutArch] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		causes = append(causes, buildrecord.Cause{Kind: buildrecord.PackageChanged, Name: name})
	}
	if causes == nil {
		isNoise := func(name string) bool {
			return strings.HasPrefix(name, "/var/log/") || strings.HasPrefix(name, "/var/cache/")
		}
		if telling := slices.DeleteFunc(slices.Clone(paths), isNoise); len(telling) > 0 {
			paths = telling
		}
		for _, name := range paths {
			causes = append(causes, buildrecord.Cause{Kind: buildrecord.PathChanged, Name: name})
		}
	}
	return causes[:min(len(causes), mostCauses)]
}
