package boot

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

var errOutput = errors.New("writing the command's output")

// conversation is the host's side of a job. Its streams end when QEMU does.
type conversation struct {
	output io.ReadWriter
	errors io.Reader
	mark   string
	abort  func(error)
	// booted, if set, is called before the command's first output.
	booted  func()
	started atomic.Bool
}

func (c *conversation) hold(job string, stdout, stderr io.Writer) (status int, err error) {
	var streams errgroup.Group
	// The two may be one writer.
	var turn sync.Mutex
	passTo := func(w io.Writer) func([]byte) {
		return func(data []byte) {
			if c.booted != nil && len(data) > 0 {
				c.booted()
			}
			turn.Lock()
			defer turn.Unlock()
			if _, err := w.Write(data); err != nil {
				c.abort(fmt.Errorf("%w: %w", errOutput, err))
			}
		}
	}
	streams.Go(func() error { return readToMark(bufio.NewReader(c.errors), c.mark, passTo(stderr)) })
	streams.Go(func() error {
		if _, err := io.WriteString(c.output, job); err != nil {
			return err
		}
		output := bufio.NewReader(c.output)
		if err := readToMark(output, c.mark, func([]byte) {}); err != nil {
			return err
		}
		if c.started.Store(true); c.booted != nil {
			c.booted()
		}
		if err := readToMark(output, c.mark, passTo(stdout)); err != nil {
			return err
		}
		_, err := fmt.Fscanf(output, "%d\n", &status)
		return err
	})
	err = streams.Wait()
	return status, err
}

// readToMark hands on what comes before the mark, and holds back only bytes
// that may be its start.
func readToMark(r *bufio.Reader, mark string, pass func([]byte)) error {
	for held := 0; ; {
		_, err := r.Peek(held + 1)
		data, _ := r.Peek(r.Buffered())
		if before, _, found := bytes.Cut(data, []byte(mark)); found {
			pass(before)
			_, err := r.Discard(len(before) + len(mark))
			return err
		}
		if err != nil {
			pass(data)
			return err
		}
		for held = min(len(data), len(mark)-1); !bytes.HasSuffix(data, []byte(mark[:held])); {
			held--
		}
		pass(data[:len(data)-held])
		_, _ = r.Discard(len(data) - held)
	}
}
