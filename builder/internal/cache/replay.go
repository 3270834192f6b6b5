package cache

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/store/snapshot"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// replay applies a stored result and returns nil, or says why there is none to apply.
func (s *subject) replay() ([]buildrecord.Cause, error) {
	causes, done, err := s.replayAny(s.store.Find(s.key))
	if !done && err == nil {
		if pulled := s.pull(); pulled != nil {
			s.fetched = true
			causes, done, err = s.replayAny(pulled)
		}
	}
	switch {
	case done || err != nil:
		return nil, err
	case causes != nil && !s.failedBefore():
		return causes, nil
	}
	return s.explain(), nil
}

// replayAny applies the first file that holds, or says why the first does not.
func (s *subject) replayAny(files []stepstore.File) (first []buildrecord.Cause, done bool, err error) {
	for _, file := range files {
		causes, err := s.replayFile(file)
		switch {
		case errors.Is(err, snapshot.ErrDamaged):
			causes = []buildrecord.Cause{{Kind: buildrecord.Damaged}}
			_ = file.Remove()
		case errors.Is(err, snapshot.ErrUntouched), errors.Is(err, fs.ErrNotExist):
			causes = []buildrecord.Cause{{Kind: buildrecord.Unusable, Name: err.Error()}}
		case err != nil || causes == nil:
			return nil, err == nil, err
		}
		if first == nil {
			first = causes
		}
	}
	return first, false, nil
}

func (s *subject) replayFile(file stepstore.File) ([]buildrecord.Cause, error) {
	stored, err := file.Open()
	if err != nil {
		return nil, errors.Join(err, snapshot.ErrUntouched)
	}
	defer stored.Close()
	if causes := s.outdated(&stored.Record); causes != nil {
		return causes, nil
	}
	staged, err := s.ahead.stage(s.tree, stored)
	if err != nil {
		return nil, err
	}
	position := len(s.tree.Journal)
	if err := s.tree.Place(staged); err != nil {
		return nil, err
	}
	s.network.Replayed(s.asker(), stored.Inputs)
	file.MarkUsed()
	s.costs.hits++
	s.Report.Verdict(buildrecord.Verdict{Cached: true, InImage: s.InImage})
	for _, warning := range stored.Warnings {
		s.Report.Warn(warning)
	}
	if source := s.foreign.unsteady; source != "" && !s.notes.Always && len(staged.Diff.Changed) > 0 {
		s.Report.Warn(fmt.Sprintf(`%s uses %s, and comes from the cache as it ran at %s; add the line "# cache: never" to run it in every build, or "# cache: always" to accept that`,
			s.Name, source, stored.Created.UTC().Format("2006-01-02 15:04 UTC")))
	}
	s.remember(position, stored.Inputs, nil)
	s.used(file, &stored.Record)
	if s.fetched {
		s.precompressor.add(file, staged.Diff)
	}
	return nil, nil
}

// used notes a result that is part of this build.
func (s *subject) used(file stepstore.File, record *stepstore.Record) {
	s.notePlantedBy(record.Inputs)
	s.offer(file, record)
	s.history[usedFiles] = append(s.history[usedFiles], stepstore.Input{Name: file.Path})
}

func (s *subject) runAndStore() error {
	// The steps after one that runs are seldom those of the last build.
	s.ahead.stop()
	position := len(s.tree.Journal)
	record, obstacle, err := s.runWatched()
	if err != nil {
		s.Touch()
		s.remember(position, nil, &buildrecord.Cause{Kind: buildrecord.FailedBefore})
		return err
	}
	s.remember(position, record.Inputs, obstacle)
	if obstacle != nil {
		s.Touch()
		s.notePlantedBy(record.Inputs)
		s.Report.NotKept(*obstacle)
		s.sharing.private = true
		return nil
	}
	if record.Downloaded {
		s.remember(position, record.Inputs, &buildrecord.Cause{Kind: buildrecord.Downloaded, Name: record.Client})
	}
	return s.keep(record)
}

func (s *subject) keep(record *stepstore.Record) error {
	draft, err := s.store.Create()
	if err != nil {
		s.Touch()
		s.notePlantedBy(record.Inputs)
		s.storeFailed(err)
		return nil
	}
	defer draft.Discard()
	diff, err := s.tree.Scan(&draft.Pack)
	if err != nil {
		return err
	}
	if named, ran := s.installScriptNames(diff); ran {
		record.Inputs = append(record.Inputs, s.observed(kindScripts, strings.Join(named, " ")))
	}
	file, err := draft.Commit(*record, diff)
	if err != nil {
		s.notePlantedBy(record.Inputs)
		s.storeFailed(err)
		return nil
	}
	s.used(file, record)
	s.precompressor.add(file, diff)
	return nil
}

// runWatched runs the step and returns its record, and why it must not be kept if so.
func (s *subject) runWatched() (record *stepstore.Record, obstacle *buildrecord.Cause, err error) {
	record = &stepstore.Record{Key: s.key, Step: s.Name, Created: time.Now()}
	mounts := s.mountPoints()
	watch := s.network.Watch(s.asker())
	if !s.Sandbox.WatchNetwork(watch.Observe) {
		watch.Blind()
	}
	s.hooks.forgetEvents()
	outcome, err := s.Run()
	s.Sandbox.WatchNetwork(nil)
	opened, hooksObstacle := s.hooks.events()
	if err != nil {
		return nil, nil, err
	}
	record.Elapsed, record.Warnings = time.Since(record.Created), outcome.Warnings
	sources, client := watch.Result(s.aptCode(opened))
	record.Downloaded, record.Client, record.Inputs = client != "", client, append(s.openedInputs(opened), sources...)
	if obstacle = s.outsideInfluence(); obstacle == nil && !slices.Equal(s.mountPoints(), mounts) {
		obstacle = &buildrecord.Cause{Kind: buildrecord.MountsMoved}
	}
	return record, cmp.Or(outcome.Obstacle, obstacle, hooksObstacle), nil
}
