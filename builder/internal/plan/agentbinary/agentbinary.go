// Package agentbinary finds the node agent that fits an image, among the files
// installed with the builder.
package agentbinary

import (
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const name = "ingot-agent"

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// Find returns the path of an agent for arch, in Debian's spelling.
// binDir is the folder of the builder's own binary.
func Find(binDir, arch string) (string, error) {
	if _, known := machines[arch]; !known {
		return "", fmt.Errorf("there is no node agent for %s; it runs on amd64 and arm64", arch)
	}
	dirs := []string{binDir, filepath.Join(binDir, "../libexec/ingot")}
	var unfit []string
	for _, dir := range dirs {
		// The plain name comes first, since it is the one that make build renews.
		for _, path := range []string{filepath.Join(dir, name), filepath.Join(dir, name+"-"+arch)} {
			switch err := check(path, arch); {
			case err == nil:
				return path, nil
			case !errors.Is(err, fs.ErrNotExist):
				unfit = append(unfit, fmt.Sprintf(" (%s %v)", path, err))
			}
		}
	}
	command := "make build"
	if arch != runtime.GOARCH {
		command = "make agent-" + arch
	}
	return "", fmt.Errorf("no static %s for %s is in %s%s; build it in Ingot's source folder with %q, which puts it in bin/",
		name, arch, strings.Join(dirs, " or "), strings.Join(unfit, ""), command)
}

// check's errors continue a sentence that starts with the path.
func check(path, arch string) error {
	binary, err := elf.Open(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot be read: %w", failure.Err)
	} else if err != nil {
		return errors.New("is not a Linux program")
	}
	defer binary.Close()
	if binary.Machine != machines[arch] {
		return errors.New("is for another architecture")
	}
	// A plain go install links against the C library. The element checks that the image's will do.
	libraries, _ := binary.ImportedLibraries()
	needsLoader := slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if needsLoader && !slices.Contains(libraries, "libc.so.6") {
		return errors.New("needs shared libraries, which the image may lack")
	}
	return nil
}
