// Package envguess works out what environment.d will export, without running a
// program or touching a file. What depends on either is reported as unknown.
package envguess

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/ingot/ingot/internal/text/textfile"
)

// patience ends a statement that loops until something outside changes.
const patience = 2 * time.Second

// Shell is the variables so far.
type Shell struct {
	runner  *interp.Runner
	initial expand.Environ
	unknown map[string]bool
	// reachedOut is signalled when the current statement asks the outside.
	reachedOut chan struct{}
}

// New starts from NAME=value entries.
func New(environment []string) (*Shell, error) {
	s := &Shell{initial: expand.ListEnviron(environment...), unknown: map[string]bool{}, reachedOut: make(chan struct{}, 1)}
	var err error
	s.runner, err = interp.New(
		interp.Env(s.initial), interp.Dir("/"), interp.StdIO(nil, io.Discard, io.Discard),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc {
			return func(context.Context, []string) error { return s.refuse() }
		}),
		interp.OpenHandler(func(context.Context, string, int, os.FileMode) (io.ReadWriteCloser, error) { return nil, s.refuse() }),
		interp.StatHandler(func(context.Context, string, bool) (fs.FileInfo, error) { return nil, s.refuse() }),
		interp.ReadDirHandler2(func(context.Context, string) ([]fs.DirEntry, error) { return nil, s.refuse() }),
	)
	return s, err
}

func (s *Shell) refuse() error {
	select {
	case s.reachedOut <- struct{}{}:
	default:
	}
	return errors.ErrUnsupported
}

// Source reads one file. The build reports one that is not valid.
func (s *Shell) Source(script []byte) {
	file, err := syntax.NewParser().Parse(bytes.NewReader(textfile.Clean(script)), "")
	if err != nil {
		return
	}
	for _, statement := range file.Stmts {
		assigned, hopeless := s.inspect(statement)
		certain := !hopeless && s.run(statement)
		for _, name := range assigned {
			// A sure statement may still have skipped the assignment, unless that is all it is.
			s.unknown[name] = !certain || s.unknown[name] && !isSimple(statement)
		}
	}
}

func isSimple(statement *syntax.Stmt) bool {
	switch statement.Cmd.(type) {
	case *syntax.DeclClause, *syntax.CallExpr:
		return true
	}
	return false
}

// inspect lists what a statement may assign, and says if running it is pointless.
func (s *Shell) inspect(statement *syntax.Stmt) (assigned []string, hopeless bool) {
	for node := range syntax.Preorder(statement) {
		switch n := node.(type) {
		case *syntax.Assign:
			if n.Name != nil && !n.Naked {
				assigned = append(assigned, n.Name.Value)
			}
		case *syntax.ParamExp:
			if n.Param == nil {
				break
			}
			hopeless = hopeless || s.unknown[n.Param.Value] || n.Param.Value == "BASH_SOURCE"
			if n.Exp != nil && slices.Contains([]syntax.ParExpOperator{syntax.AssignUnset, syntax.AssignUnsetOrNull}, n.Exp.Op) {
				assigned = append(assigned, n.Param.Value)
			}
		case *syntax.ProcSubst, *syntax.CoprocClause:
			hopeless = true
		case *syntax.Stmt:
			hopeless = hopeless || n.Background
		}
	}
	return assigned, hopeless
}

// run reports whether the statement needed nothing but variables.
func (s *Shell) run(statement *syntax.Stmt) (certain bool) {
	// The interpreter panics at some corners of bash that it lacks.
	defer func() { certain = recover() == nil && certain }()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = s.runner.Run(ctx, statement) // A status other than 0 is no reason for doubt.
	select {
	case <-s.reachedOut:
		return false
	default:
		return ctx.Err() == nil
	}
}

// Lookup returns a variable's value, if it is set and known.
func (s *Shell) Lookup(name string) (string, bool) {
	variable, found := s.runner.Vars[name]
	if !found {
		variable = s.initial.Get(name)
	}
	if s.unknown[name] || !variable.IsSet() || !variable.Exported {
		return "", false
	}
	return variable.String(), true
}

// Get is Lookup with "" for what is unset or unknown.
func (s *Shell) Get(name string) string {
	value, _ := s.Lookup(name)
	return value
}
