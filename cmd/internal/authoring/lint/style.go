package lint

import (
	"bytes"
	"regexp"
	"strings"
)

// convention is a habit of diskimage-builder's own elements, under dib-lint's
// name for it. A script must have what is needed, and no line that is banned.
type convention struct {
	rule           Rule
	message        string
	needed, banned *regexp.Regexp
	// excused lines may match banned.
	excused *regexp.Regexp
	// place limits the rule to some of an element's files.
	place *regexp.Regexp
	// runOnly leaves environment.d alone.
	runOnly bool
}

var (
	re      = regexp.MustCompile
	comment = re(`^\s*#`)
)

var conventions = []convention{
	{rule: "sete", needed: re(`(?m)^set (.* )?-(\w*e|o errexit)`), message: "a failed command goes unnoticed: add set -e"},
	{rule: "setu", needed: re(`(?m)^set (.* )?-(\w*u|o nounset)`), message: "an unset variable goes unnoticed: add set -u"},
	{rule: "setpipefail", needed: re(`(?m)^set (.* )?-\w*o pipefail`), message: "a failure in a pipeline goes unnoticed: add set -o pipefail"},
	{rule: "dibdebugtrace", needed: re(`DIB_DEBUG_TRACE`), message: "-x does not trace this script: run set -x if DIB_DEBUG_TRACE is above 0"},
	{rule: "indent", banned: re(`^( {4})* {1,3}[^ ]`), runOnly: true, message: "indent by four spaces"},
	{rule: "tabindent", banned: re(`^ *\t`), runOnly: true, message: "indent with spaces, not tabs"},
	{rule: "which", banned: re("(^|[\\s(`])which "), excused: comment, message: "small images lack which: use command -v"},
	{
		rule: "safe_sudo", banned: re(`\bsudo `), place: re(`^(root|extra-data|block-device|finalise|cleanup)\.d/`),
		excused: re(`^\s*#|install-packages|TARGET_ROOT|IMAGE_BLOCK_DEVICE|TMP_MOUNT_PATH|TMP_IMAGE_PATH`),
		message: "this sudo names no path in the image, so it may act on the host",
	},
}

func (c *checker) checkStyle(s script) {
	for _, v := range conventions {
		switch {
		case s.sourced && (v.runOnly || v.needed != nil):
		case v.needed != nil:
			if bytes.HasPrefix(s.code, []byte("#!/bin/bash")) && !v.needed.Match(s.code) {
				c.report(Error, v.rule, s.name, 1, "%s", v.message)
			}
		case v.place == nil || v.place.MatchString(s.name):
			for i, line := range strings.Split(string(s.code), "\n") {
				if v.banned.MatchString(line) && (v.excused == nil || !v.excused.MatchString(line)) {
					c.report(Error, v.rule, s.name, i+1, "%s", v.message)
				}
			}
		}
	}
}
