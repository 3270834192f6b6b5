package output

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/formats/internal/file/publish"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/store/clusterstore"
)

// Set is the outputs of one build. It is not safe for concurrent use.
type Set struct {
	options    Options
	algorithms []algorithm
	jobs       []*job
	reporter   Reporter
	// attachments describe the outputs.
	attachments []*publish.Draft
}

// job is one output on its way.
type job struct {
	format format
	writer
	name string // as the user typed it
	path string // absolute; empty if the output is not a file

	// Once it is written, one of these is set.
	image  *publish.Image
	finish func() error
	// sums has the hashes of the image that are known, by algorithm.
	sums map[string][]byte
}

type silence struct{}

func (silence) Log(string)                    {}
func (silence) Progress(string, int64, int64) {}

// NeedsDisk reports whether any output is made by WriteDisk.
func (s *Set) NeedsDisk() bool {
	return slices.ContainsFunc(s.jobs, func(j *job) bool { return j.format.source == fromDisk })
}

// NeedsTree reports whether any output is made by WriteTree.
func (s *Set) NeedsTree() bool {
	return slices.ContainsFunc(s.jobs, func(j *job) bool { return j.format.source == fromTree })
}

// WriteTree writes the outputs that export a tree, if there are any. The tree
// is not needed afterwards. reporter may be nil.
func (s *Set) WriteTree(ctx context.Context, t *tree.Tree, reporter Reporter) error {
	return s.writeAll(ctx, fromTree, input{tree: t}, reporter)
}

// WriteDisk writes the outputs that hold the raw disk at rawPath, if there are
// any. The caller may remove that file afterwards. reporter may be nil.
func (s *Set) WriteDisk(ctx context.Context, rawPath string, reporter Reporter) error {
	if !s.NeedsDisk() {
		return nil
	}
	raw, err := os.Open(rawPath)
	if err != nil {
		return err
	}
	defer raw.Close()
	disk, err := extent.FromRaw(raw)
	if err != nil {
		return err
	}
	return s.writeAll(ctx, fromDisk, input{disk: disk}, reporter)
}

func (s *Set) writeAll(ctx context.Context, from source, in input, reporter Reporter) error {
	if reporter != nil {
		s.reporter = reporter
	}
	in.log = s.reporter.Log
	for _, j := range s.jobs {
		if j.format.source != from {
			continue
		}
		j.discard()
		in.progress = s.progress("Writing " + filepath.Base(j.name))
		var err error
		if j.send != nil {
			in.progress = s.progress("Writing " + j.destination)
			j.finish, err = j.send(ctx, in)
		} else {
			err = s.writeFile(ctx, j, in)
		}
		if err != nil {
			j.discard()
			return j.explain(err)
		}
	}
	return nil
}

// progress passes on at most about a thousand reports of a job.
func (s *Set) progress(label string) func(done, total int64) {
	var last int64
	return func(done, total int64) {
		if done == total || done-last >= total/1000 {
			last = done
			s.reporter.Progress(label, done, total)
		}
	}
}

func (s *Set) writeFile(ctx context.Context, j *job, in input) error {
	draft, err := publish.Create(j.path)
	if err != nil {
		return err
	}
	j.image = &publish.Image{Draft: draft}
	defer draft.WriteBehind()()
	if j.stream != nil {
		sums := newSummer(s.algorithms)
		err = j.stream(ctx, io.MultiWriter(draft.File, sums), in)
		j.sums = sums.byName()
	} else {
		in.identity = new(clusterstore.Key)
		if err = j.fill(ctx, draft.File, in); err == nil {
			j.sums, err = s.sumFile(ctx, j, in)
		}
	}
	if err != nil {
		return err
	}
	for _, a := range s.algorithms {
		sidecar, err := publish.Create(j.path + a.suffix())
		if err != nil {
			return err
		}
		j.image.Sidecars = append(j.image.Sidecars, sidecar)
		if _, err := sidecar.File.WriteString(sumLine(j.sums[a.name], filepath.Base(j.name))); err != nil {
			return err
		}
	}
	return nil
}

// explain names the output in an error, and the way out of a lack of space.
func (j *job) explain(err error) error {
	remedy := ""
	var file *fs.PathError
	switch {
	case !lacksSpace(err):
	case errors.As(err, &file) && filepath.Dir(file.Path) != filepath.Dir(j.path):
		remedy = "; make room there, or choose another work folder with TMP_DIR"
	case j.send == nil:
		remedy = "; make room there, or choose another folder with -o"
	}
	return fmt.Errorf("write %s: %w%s", cmp.Or(j.destination, j.name), err, remedy)
}

// lacksSpace goes by the text, since the error may be another program's.
func lacksSpace(err error) bool {
	text := strings.ToLower(err.Error())
	return slices.ContainsFunc([]unix.Errno{unix.ENOSPC, unix.EDQUOT, unix.EFBIG}, func(cause unix.Errno) bool {
		return strings.Contains(text, cause.Error())
	})
}

// Publish gives every output its name, renaming older ones, and returns the
// image files as Options.Name spells them; after an error, those that did
// appear. It logs to the last Reporter given. The set is spent afterwards.
func (s *Set) Publish() ([]string, error) {
	defer s.Discard()
	var names []string
	var files []*job
	var images []publish.Image
	for _, j := range s.jobs {
		switch {
		case j.image != nil:
			names, files, images = append(names, j.name), append(files, j), append(images, *j.image)
		case j.finish == nil:
			return nil, fmt.Errorf("the %s output has not been written", j.format.name)
		}
	}
	typedDir, _ := filepath.Split(s.options.Name)
	folder, err := s.folder()
	if err != nil {
		return nil, err
	}
	count, err := publish.Commit(folder, images, s.attachments, publish.Policy{
		Overwrite: s.options.Overwrite,
		Suffixes:  sumSuffixes(),
		Now:       time.Now(),
		Renamed: func(path string) {
			s.reporter.Log("Old image found. Renaming it to " + typedDir + filepath.Base(path))
		},
	})
	if err != nil && count == len(files) {
		return names, err
	}
	if err != nil {
		return names[:count], files[count].explain(err)
	}
	for _, j := range s.jobs {
		if j.finish == nil {
			continue
		}
		if err := j.finish(); err != nil {
			return names, j.explain(err)
		}
		s.reporter.Log("Image " + j.destination + " created")
	}
	return names, nil
}

// Discard drops whatever is written but not published. It is safe to defer.
func (s *Set) Discard() {
	for _, draft := range s.attachments {
		draft.Discard()
	}
	s.attachments = nil
	for _, j := range s.jobs {
		j.discard()
	}
}

func (j *job) discard() {
	if j.image != nil {
		j.image.Discard()
	}
	j.image, j.finish, j.sums = nil, nil, nil
}
