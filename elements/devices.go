package elements

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	mentionsDevice = regexp.MustCompile(`losetup|kpartx|qemu-nbd|mount\b`)
	loopOption     = regexp.MustCompile(`^(-o|--options=)?(\S*,)?loop([=,]|$)`)
	imageFile      = regexp.MustCompile(`\.(iso|img|raw|squashfs)$`)
)

// warnOfDevices foresees a failure that may come minutes into the build. It
// reads commands, not text, since hooks also write scripts for the node.
func (s *Set) warnOfDevices(name string) {
	entry := s.files[name]
	if entry.owner.Dir == "" || !isExecutable(entry.mode) {
		return
	}
	code := s.files.start(name)
	if !mentionsDevice.Match(code) {
		return
	}
	file, err := syntax.NewParser().Parse(bytes.NewReader(code), "")
	if err != nil {
		return // It is in another language, or lint reports it.
	}
	for node := range syntax.Preorder(file) {
		if call, isCall := node.(*syntax.CallExpr); isCall {
			if command := deviceCommand(spell(call.Args)); command != "" {
				s.note(NeedsDevice, *entry.owner, name, `:%d: %s needs a block device, and a build has none; see "Loop devices" in docs/troubleshooting.md`,
					call.Pos().Line(), command)
				return
			}
		}
	}
}

// spell returns words as they are written, less their quotes.
func spell(words []*syntax.Word) (texts []string) {
	for _, word := range words {
		var text strings.Builder
		_ = syntax.NewPrinter().Print(&text, word) // A strings.Builder does not fail.
		texts = append(texts, strings.NewReplacer(`"`, "", "'", "").Replace(text.String()))
	}
	return texts
}

// deviceCommand names a command that attaches a file as a device.
func deviceCommand(words []string) string {
	for len(words) > 0 && (words[0] == "sudo" || strings.HasPrefix(words[0], "-")) {
		words = words[1:]
	}
	if len(words) < 2 {
		return ""
	}
	has := func(options ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(options, word) })
	}
	switch command := path.Base(words[0]); command {
	case "losetup", "kpartx", "qemu-nbd":
		if !has("-d", "-D", "--detach", "--disconnect", "-l", "--list", "-j") && !slices.Equal(words[1:], []string{"-a"}) {
			return command
		}
	case "mount":
		if slices.ContainsFunc(words, loopOption.MatchString) || slices.ContainsFunc(words, imageFile.MatchString) && !has("--bind", "-B", "bind") {
			return "a loop mount"
		}
	}
	return ""
}
