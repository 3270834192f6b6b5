package cache

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ingot/ingot/builder/internal/cache/network"
	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/store/stepstore"
)

func (s *subject) asker() *network.Step {
	return &network.Step{Image: rootfs.Root(s.Root).FS(), InImage: s.InImage, Env: s.env, Text: s.text, Secrets: s.Secrets}
}

// downloadsOutdated says why what a step took from servers may not be what it would get now.
func (s *subject) downloadsOutdated(record *stepstore.Record) []buildrecord.Cause {
	within := func(age time.Duration) bool { return age > 0 && time.Since(record.Created) <= age }
	switch {
	case s.Offline || within(s.MaxAge):
		return nil
	case record.Downloaded && !within(s.DownloadAge):
		return []buildrecord.Cause{{Kind: buildrecord.Downloaded, Name: record.Client}}
	}
	s.network.Exact = s.hooks.runAptFromHost()
	return s.network.Check(s.asker(), record.Inputs)
}

var aptCommand = regexp.MustCompile(`\bchroot\b.*\b(apt|apt-get|install-packages)\s|\brun_in_target\b`)

// runAptFromHost reports whether a third party's hook on the host may run apt in
// the image. The lists cannot be brought up to date for such a hook.
func (h *hooksTree) runAptFromHost() bool {
	return slices.ContainsFunc(h.files, func(file *hooksFile) bool {
		onHost := slices.ContainsFunc(elements.Phases, func(phase elements.Phase) bool { return !phase.InChroot && phase.Dir() == file.parent() })
		return onHost && !h.isBuiltIn(file.path) && aptCommand.MatchString(strings.ReplaceAll(h.read(file.path).text, "\\\n", " "))
	})
}

// catchUp gives a step that is about to run today's package lists. What that
// changes becomes part of the step's result.
func (s *subject) catchUp() error {
	root := rootfs.Root(s.Root)
	switch {
	case !s.InImage && s.key == "" || !s.network.Behind(root.FS()):
		return nil
	case !s.InImage:
		// Those of the built-in hooks that use apt then update the lists themselves.
		return root.Remove(network.FetchedNote)
	}
	s.Report.Log("cache: updating the package lists, which have changed in nothing that the steps so far used")
	// A source that the hook is yet to mend may fail.
	if err := s.Exec(network.UpdateLists); err != nil && s.network.Behind(root.FS()) {
		s.Report.Warn("the package lists could not be updated; to build without this update, use --no-cache")
		return err
	}
	s.network.CaughtUp()
	return nil
}

// aptCode returns what the step may have asked apt for.
func (s *subject) aptCode(opened []*hooksFile) network.Code {
	text := s.foreignText
	for _, file := range opened {
		if file.mode.IsRegular() && !s.notes.Copies && !s.hooks.isBuiltIn(file.path) {
			text += "\n" + s.hooks.read(file.path).text
		}
	}
	for _, name := range s.env.Names() {
		if s.foreign.names(name) {
			text += "\n" + s.env[name]
		}
	}
	return network.Code{Foreign: text, WholeIndex: s.notes.Index}
}
