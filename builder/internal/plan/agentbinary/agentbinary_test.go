package agentbinary_test

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ingot/ingot/builder/internal/plan/agentbinary"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

// program returns the headers of an executable with one segment.
func program(machine elf.Machine, segment elf.ProgType) string {
	headers := struct {
		elf.Header64
		elf.Prog64
	}{
		elf.Header64{
			Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
			Type:  uint16(elf.ET_EXEC), Machine: uint16(machine), Version: uint32(elf.EV_CURRENT),
			Phoff: 64, Phentsize: 56, Phnum: 1,
		},
		elf.Prog64{Type: uint32(segment)},
	}
	data, _ := binary.Append(nil, binary.LittleEndian, headers)
	return string(data)
}

func TestFind(t *testing.T) {
	amd64, arm64 := program(elf.EM_X86_64, elf.PT_LOAD), program(elf.EM_AARCH64, elf.PT_LOAD)
	other := map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]
	type files = map[string]string
	for name, c := range map[string]struct {
		files       files
		arch        string
		path, fault string
	}{
		"beside":      {files{"bin/ingot-agent": amd64, "bin/ingot-agent-amd64": amd64}, "amd64", "bin/ingot-agent", ""},
		"with suffix": {files{"bin/ingot-agent": amd64, "bin/ingot-agent-arm64": arm64}, "arm64", "bin/ingot-agent-arm64", ""},
		"libexec":     {files{"bin/ingot-agent": arm64, "libexec/ingot/ingot-agent-amd64": amd64}, "amd64", "libexec/ingot/ingot-agent-amd64", ""},
		"misnamed":    {files{"bin/ingot-agent-arm64": amd64}, "arm64", "", "ingot-agent-arm64 is for another architecture"},
		"dynamic":     {files{"bin/ingot-agent": program(elf.EM_X86_64, elf.PT_INTERP)}, "amd64", "", "needs shared libraries"},
		"empty":       {files{"bin/ingot-agent": ""}, "amd64", "", "is not a Linux program"},
		"none, own":   {nil, runtime.GOARCH, "", `"make build"`},
		"none, other": {nil, other, "", `"make agent-` + other + `"`},
		"unsupported": {nil, "s390x", "", "no node agent for s390x"},
	} {
		t.Run(name, func(t *testing.T) {
			prefix := t.TempDir()
			for name, content := range c.files {
				path := filepath.Join(prefix, name)
				fixture.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
				fixture.Check(t, os.WriteFile(path, []byte(content), 0o755))
			}
			path, err := agentbinary.Find(filepath.Join(prefix, "bin"), c.arch)
			if c.fault != "" {
				if err == nil || !strings.Contains(err.Error(), c.fault) {
					t.Errorf("got %q, %v; want an error with %q", path, err, c.fault)
				}
			} else if path != filepath.Join(prefix, c.path) {
				t.Errorf("got %q, %v; want %s", path, err, c.path)
			}
		})
	}
}
