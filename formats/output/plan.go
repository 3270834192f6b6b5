package output

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-multierror"

	"github.com/ingot/ingot/formats/internal/file/publish"
	"github.com/ingot/ingot/formats/internal/file/qemuimg"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Plan checks a request and reports all its mistakes together. It changes
// nothing on the host, so it may be called again in the process that writes.
func Plan(options Options) (*Set, error) {
	if options.Time.IsZero() {
		options.Time = time.Now()
	}
	s := &Set{options: options, reporter: silence{}}
	chosen, err := chooseFormats(options)
	problems := multierror.Append(nil, err)
	s.algorithms, err = parseChecksum(options.Checksum)
	problems = multierror.Append(problems, err)
	var qemu qemuOptions
	if qemu.all, err = qemuimg.Parse(options.QemuImgOptions); err != nil {
		problems = multierror.Append(problems, fmt.Errorf("--qemu-img-options: %w", err))
	}
	for _, f := range chosen {
		w, err := f.plan(&request{Options: options, format: f.name, qemu: &qemu})
		problems = multierror.Append(problems, err)
		s.jobs = append(s.jobs, &job{format: f, writer: w, name: options.Name + "." + f.extension})
	}
	problems = multierror.Append(problems, qemu.checkAllTaken(), s.locate())
	if err := problems.ErrorOrNil(); err != nil {
		return nil, err
	}
	return s, nil
}

// distinctItems returns the distinct words of a list, in lower case.
func distinctItems(text string) (words []string) {
	for _, word := range textfile.Items(strings.ToLower(text)) {
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

func chooseFormats(options Options) ([]format, error) {
	names := distinctItems(strings.Join(options.Types, ","))
	if len(names) == 0 {
		names = []string{defaultType}
	}
	var chosen []format
	var problems *multierror.Error
	known := strings.Join(Types(), ", ")
	for _, name := range names {
		i := slices.IndexFunc(formats, func(f format) bool { return f.name == name })
		switch {
		case name == "aci":
			problems = multierror.Append(problems, fmt.Errorf("output type aci is not supported, as rkt, which ran it, is discontinued; use -t oci, or another of %s", known))
		case i < 0:
			problems = multierror.Append(problems, fmt.Errorf("unknown output type %q; -t takes %s", name, known))
		case !options.NoFinalImage || !formats[i].final:
			chosen = append(chosen, formats[i])
		}
	}
	return chosen, problems.ErrorOrNil()
}

// locate finds the place of each file and checks that it can be written.
func (s *Set) locate() error {
	name := s.options.Name
	if name == "" || strings.HasSuffix(name, "/") {
		return fmt.Errorf("the output name %q lacks a file name; give one, as in -o %simage", name, name)
	}
	// The folder is checked even with no file planned: hooks write there too.
	dir, err := s.folder()
	if err == nil {
		err = publish.CheckFolder(dir)
	}
	if err != nil {
		return err
	}
	var problems *multierror.Error
	for _, j := range s.jobs {
		if j.send == nil {
			j.path = filepath.Join(dir, filepath.Base(j.name))
			problems = multierror.Append(problems, publish.Check(j.path, sumSuffixes()))
		}
	}
	return problems.ErrorOrNil()
}

// folder returns the absolute folder of the outputs.
func (s *Set) folder() (string, error) {
	dir, _ := filepath.Split(s.options.Name)
	if !filepath.IsAbs(dir) {
		start, err := filepath.Abs(s.options.Dir)
		if err != nil {
			return "", err
		}
		dir = start + "/" + dir
	}
	// Resolved before it is cleaned, so that ".." after a link leads where
	// it does in a shell.
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved, nil
	}
	return filepath.Clean(dir), nil
}

func (r *request) wants(name string) bool {
	return slices.Contains(distinctItems(strings.Join(r.Types, ",")), name)
}
