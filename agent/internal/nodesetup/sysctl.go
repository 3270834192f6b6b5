package nodesetup

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ingot/ingot/internal/template/pyjson"
	"github.com/ingot/ingot/internal/text/textfile"
)

const sysctlHeader = "# Written from the node's metadata by ingot-agent.\n"

var sysctlKey = regexp.MustCompile(`^\w[\w-]*([./][\w@:-]+)+$`)

type sysctlSetting struct{ key, value, kernelFile, confFile string }

func (n node) sysctl() error {
	members, err := n.members("sysctl")
	if err != nil {
		return err
	}
	var settings []sysctlSetting
	for _, member := range members {
		setting, err := n.sysctlSetting(member)
		if err != nil {
			return fmt.Errorf("sysctl %q: %w", member.Key, err)
		}
		settings = append(settings, setting)
	}
	for _, s := range settings {
		// The kernel goes first, so that a value it refuses is not stored for the next boot.
		if err := os.WriteFile(s.kernelFile, []byte(s.value+"\n"), 0o644); err != nil {
			return fmt.Errorf("the kernel refuses the value of sysctl %q: %w", s.key, err)
		}
		if s.confFile == "" {
			continue
		}
		if err := write(s.confFile, fmt.Sprintf("%s%s = %s\n", sysctlHeader, s.key, s.value), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (n node) sysctlSetting(member pyjson.Member) (sysctlSetting, error) {
	s := sysctlSetting{key: member.Key, value: strings.TrimSpace(member.Value.Text())}
	if !sysctlKey.MatchString(s.key) {
		return s, errors.New("is not a name such as net.ipv4.ip_forward")
	}
	if s.value == "" || strings.ContainsFunc(s.value, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
		return s, errors.New("needs a value of one line")
	}
	// In the dotted form a slash stands for a dot, as in net.ipv4.conf.eth0/20.rp_filter.
	path := s.key
	if s.key[strings.IndexAny(s.key, "./")] == '.' {
		path = strings.NewReplacer(".", "/", "/", ".").Replace(s.key)
	}
	s.kernelFile = n.path("/proc/sys", path)
	if info, err := os.Stat(s.kernelFile); err != nil || info.IsDir() {
		return s, errors.New("this kernel has no such key; check its spelling, or load its module")
	}
	s.confFile = n.path("/etc/sysctl.d", strings.ReplaceAll(s.key, "/", ".")+".conf")
	stored, err := textfile.Read(s.confFile)
	if err != nil || strings.HasPrefix(string(stored), sysctlHeader) {
		return s, nil
	}
	if !slices.ContainsFunc(textfile.Lines(stored), s.matches) {
		return s, fmt.Errorf("%s holds another value; change the metadata or delete that file", s.confFile)
	}
	s.confFile = "" // someone else's file, and it agrees
	return s, nil
}

func (s sysctlSetting) matches(line textfile.Line) bool {
	key, value, _ := strings.Cut(line.Text, "=")
	return strings.TrimSpace(key) == s.key && slices.Equal(strings.Fields(value), strings.Fields(s.value))
}
