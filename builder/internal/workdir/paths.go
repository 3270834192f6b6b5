package workdir

import "github.com/ingot/ingot/chroot"

// Paths in the sandbox. They are the same in every build, so that none of
// them makes one build differ from the next.
const (
	Library  = chroot.Dir + "/elements"
	ShellLib = chroot.Dir + "/lib"
	// Build and Scratch are the two work areas.
	Build   = chroot.Dir + "/build"
	Scratch = chroot.Dir + "/image"
	// Hooks is the merged tree of all elements.
	Hooks = Build + "/hooks"
	// Root holds the image's files.
	Root = Build + "/mnt"
	// Attachments mirrors the host's root. What built-in hooks write there reaches
	// its place together with the outputs, and not at all if the build fails.
	Attachments = Build + "/attachments"
)
