package engine

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/ingot/ingot/chroot"
)

const (
	// Dir is a link, in the sandbox, to the folder that Serve was given.
	Dir        = chroot.Dir + "/engine"
	socketName = "socket"
)

// reply is a piece of the answer. The last has Done set.
type reply struct {
	Log, Archive []byte
	Done         bool
	Error        string
}

// Serve makes dir and answers requests there, one at a time, until stop is
// called. Engines run with the variables env.
func Serve(ctx context.Context, dir string, env []string) (stop func(), err error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	listener, err := listen(dir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			answer(ctx, conn, session{env: env, scratch: dir})
		}
	}()
	return func() {
		cancel()
		listener.Close()
		<-stopped
	}, nil
}

// listen goes through a descriptor, since a socket's path must be short.
func listen(dir string) (net.Listener, error) {
	handle, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", handle.Fd(), socketName)})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, nil
}

func answer(ctx context.Context, conn net.Conn, s session) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	encoder := gob.NewEncoder(conn)
	s.log = &stream{encoder, func(data []byte) reply { return reply{Log: data} }}
	s.archive = &stream{encoder, func(data []byte) reply { return reply{Archive: data} }}
	err := gob.NewDecoder(conn).Decode(&s.Request)
	if err == nil {
		err = s.export(ctx)
	}
	last := reply{Done: true}
	if err != nil {
		last.Error = err.Error()
	}
	// A hook that has gone needs no answer.
	_ = encoder.Encode(last)
}

// stream sends what is written to it as one field of replies.
type stream struct {
	encoder *gob.Encoder
	wrap    func(data []byte) reply
}

func (s *stream) Write(data []byte) (int, error) { return len(data), s.encoder.Encode(s.wrap(data)) }

// Export has the parent process run the engine, and writes the image to archive.
func Export(req Request, log, archive io.Writer) error {
	conn, err := net.Dial("unix", filepath.Join(Dir, socketName))
	if err != nil {
		return fmt.Errorf("%w; an engine runs only for the elements containerfile and docker", err)
	}
	defer conn.Close()
	if err := gob.NewEncoder(conn).Encode(req); err != nil {
		return err
	}
	for decoder := gob.NewDecoder(conn); ; {
		var r reply
		if err := decoder.Decode(&r); err != nil {
			return fmt.Errorf("read the engine's answer: %w", err)
		}
		_, logErr := log.Write(r.Log)
		_, err := archive.Write(r.Archive)
		switch {
		case r.Error != "":
			return errors.New(r.Error)
		case r.Done || err != nil || logErr != nil:
			return errors.Join(logErr, err)
		}
	}
}
