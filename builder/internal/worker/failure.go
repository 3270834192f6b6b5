package worker

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"syscall"

	"github.com/ingot/ingot/builder/internal/hooks"
)

// sentinels are the errors that keep their identity on the way out of the
// sandbox. Both sides are the same program, so an index names one.
var sentinels = []error{
	fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrInvalid, exec.ErrNotFound,
	errors.ErrUnsupported, io.ErrUnexpectedEOF, context.Canceled, context.DeadlineExceeded,
}

// failure is an error as plain data, with the causes that errors.Is and
// errors.As can find in it.
type failure struct {
	Text      string
	Hook      *hooks.Failure
	Errno     syscall.Errno
	Op, Path  string
	Sentinels []int
}

// pack returns nil for no error. hide takes the secrets out of a text.
func pack(err error, advice string, hide func(string) string) *failure {
	if err == nil {
		return nil
	}
	f := &failure{}
	if hook, found := errors.AsType[*hooks.Failure](err); found {
		for i, line := range hook.LastLines {
			hook.LastLines[i] = hide(line)
		}
		hook.Hook = hide(hook.Hook)
		f.Hook, f.Text = hook, hook.Error()
	} else {
		f.Text = hide(err.Error())
	}
	if advice != "" {
		f.Text += "\n" + advice
	}
	f.Errno, _ = errors.AsType[syscall.Errno](err)
	if atPath, found := errors.AsType[*fs.PathError](err); found && f.Errno != 0 {
		f.Op, f.Path = atPath.Op, hide(atPath.Path)
	}
	for i, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			f.Sentinels = append(f.Sentinels, i)
		}
	}
	return f
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Unwrap() (causes []error) {
	switch {
	case f.Hook != nil:
		causes = append(causes, f.Hook)
	case f.Path != "":
		causes = append(causes, &fs.PathError{Op: f.Op, Path: f.Path, Err: f.Errno})
	case f.Errno != 0:
		causes = append(causes, f.Errno)
	}
	for _, i := range f.Sentinels {
		causes = append(causes, sentinels[i])
	}
	return causes
}
