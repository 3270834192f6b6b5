package boot

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

const (
	screenBytes = 16 << 10
	shownLines  = 40
)

// deadEnds are what a console shows when waiting longer is of no use.
var deadEnds = []struct{ text, meaning string }{
	{"---[ end Kernel panic", "the kernel panicked"},
	{"grub rescue>", "GRUB found no configuration"},
	{"No bootable device", "the BIOS found nothing to boot"},
	{"No bootable option or device", "UEFI found nothing to boot"},
	{"UEFI Interactive Shell", "UEFI found nothing to boot"},
	{"\n(initramfs) ", "the initramfs found no root filesystem"},
	{"You are in emergency mode", "the guest is in emergency mode"},
	{"Entering emergency mode", "the initramfs is in emergency mode"},
}

var escapeSequence = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|[\]P][^\a\x1b]*(\a|\x1b\\)?|.)`)

// rowChange is how the menus of GRUB and of firmware start a line.
var rowChange = regexp.MustCompile(`\x1b\[[0-9;]*[ABEFHdf]`)

// screen is the end of what the guest wrote to its serial port.
type screen struct {
	mu     sync.Mutex
	recent []byte
}

func (s *screen) watch(console io.Reader, log io.Writer, abort func(error)) {
	const longestDeadEnd = 64
	for buffer := make([]byte, 4096); ; {
		n, err := console.Read(buffer)
		if log != nil {
			_, _ = log.Write(buffer[:n])
		}
		s.mu.Lock()
		s.recent = append(s.recent[max(0, len(s.recent)-screenBytes):], buffer[:n]...)
		s.mu.Unlock()
		for _, end := range deadEnds {
			if bytes.Contains(s.recent[max(0, len(s.recent)-n-longestDeadEnd):], []byte(end.text)) {
				abort(fmt.Errorf("the boot failed: %s", end.meaning))
			}
		}
		if err != nil {
			return
		}
	}
}

// lines leaves out anything that would steer a terminal.
func (s *screen) lines() (lines []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := rowChange.ReplaceAllString(strings.ToValidUTF8(string(s.recent), ""), "\n")
	text = escapeSequence.ReplaceAllString(text, "")
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.Map(func(r rune) rune {
			if unicode.IsPrint(r) {
				return r
			}
			return ' '
		}, line)
		if line = strings.TrimRight(line, " "); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func (s *screen) end() string {
	lines := s.lines()
	if len(lines) == 0 {
		return "the guest wrote nothing to its serial console"
	}
	return "the end of the console:\n  " + strings.Join(lines[max(0, len(lines)-shownLines):], "\n  ")
}
