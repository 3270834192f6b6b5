package signal

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ingot/ingot/agent/internal/atomicfile"
	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/agent/internal/statefile"
	"github.com/ingot/ingot/agent/internal/webclient"
	"github.com/ingot/ingot/internal/host/filelock"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// retryPauses lie between the first attempts. Later ones follow the polls.
var retryPauses = []time.Duration{250 * time.Millisecond, time.Second}

// Signal is one signal to one destination.
type Signal struct {
	// Subject is the deployment's id, or the metadata key of a wait condition.
	Subject string `json:"subject"`
	// Listener stands for the Heat resource that waits, which stays the same when
	// a stack update replaces the deployment. It is empty for a wait condition.
	Listener    string       `json:"listener,omitempty"`
	Destination Destination  `json:"destination"`
	Data        pyjson.Value `json:"data"`

	// Serial tells the signal from a later one that takes its place.
	Serial    string    `json:"serial"`
	Queued    time.Time `json:"queued"`
	Attempts  int       `json:"attempts"`
	LastError string    `json:"last_error,omitempty"`
}

// For returns the signals that report data as a deployment's result.
func For(d deployment.Deployment, data pyjson.Value, destinations []Destination) (signals []Signal) {
	for _, destination := range destinations {
		signals = append(signals, Signal{Subject: d.ID, Listener: listener(d), Destination: destination, Data: data})
	}
	return signals
}

func listener(d deployment.Deployment) string {
	if destinations := Destinations(d); len(destinations) > 0 {
		return destinations[0].String()
	}
	return ""
}

// Outbox is a folder of signals that are owed. Processes may share it.
type Outbox struct{ Dir string }

func (o Outbox) file(s Signal) string {
	return filepath.Join(o.Dir, metadata.FileName(s.Subject)+"."+string(s.Destination.Transport)+".json")
}

func (o Outbox) locked(change func() error) error {
	lock, err := filelock.Open(filepath.Join(o.Dir, ".lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	return change()
}

// Queue stores the signals, each in place of any on its subject and transport,
// and stamps them for Deliver.
func (o Outbox) Queue(signals []Signal) error {
	for i := range signals {
		s := &signals[i]
		s.Serial, s.Queued = rand.Text(), time.Now().UTC()
		if err := atomicfile.MkdirAll(o.Dir, 0o700); err != nil {
			return err
		}
		if err := o.locked(func() error { return statefile.Write(o.file(*s), s) }); err != nil {
			return err
		}
	}
	return nil
}

// Owed returns the signals in the outbox, oldest first.
func (o Outbox) Owed() (signals []Signal, err error) {
	entries, err := os.ReadDir(o.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		if s, readErr := statefile.Read[Signal](filepath.Join(o.Dir, entry.Name())); readErr == nil {
			signals = append(signals, s)
		} else if !errors.Is(readErr, fs.ErrNotExist) {
			err = errors.Join(err, readErr)
		}
	}
	slices.SortFunc(signals, func(a, b Signal) int { return a.Queued.Compare(b.Queued) })
	return signals, err
}

// Deliver tries a few times to send signals that were just queued, and reports
// whether all were accepted. The others stay for Flush.
func (o Outbox) Deliver(ctx context.Context, signals []Signal) (accepted bool) {
	accepted = true
	for _, s := range signals {
		err := o.attempt(ctx, s)
		for _, pause := range retryPauses {
			if err != nil {
				time.Sleep(pause)
				err = o.attempt(ctx, s)
			}
		}
		accepted = accepted && err == nil
	}
	return accepted
}

// Flush tries once to send each signal that is owed. Current holds the
// deployments in the metadata, and is nil if they are not known.
func (o Outbox) Flush(ctx context.Context, current []deployment.Deployment) error {
	signals, err := o.Owed()
	for _, s := range signals {
		gone := current != nil && s.Listener != "" &&
			!slices.ContainsFunc(current, func(d deployment.Deployment) bool { return d.ID == s.Subject })
		// Heat would take a late signal for the result of the deployment's successor.
		replaced := gone && slices.ContainsFunc(current, func(d deployment.Deployment) bool { return listener(d) == s.Listener })
		if replaced || isRefusal(o.attempt(ctx, s)) && gone {
			slog.Warn("dropping a signal, since Heat has replaced or deleted its deployment", "subject", s.Subject)
			err = errors.Join(err, o.update(s, nil))
		}
	}
	return err
}

func isRefusal(err error) bool {
	return slices.Contains([]int{400, 401, 403, 404, 410}, webclient.Status(err))
}

func (o Outbox) attempt(ctx context.Context, s Signal) error {
	failure := s.Destination.Send(ctx, s.Data)
	if failure == nil {
		slog.Info("signal accepted", "subject", s.Subject, "by", s.Destination.String())
	} else {
		slog.Warn("signal not accepted", "subject", s.Subject, "error", failure)
	}
	if err := o.update(s, failure); err != nil {
		slog.Error("cannot update the record of a signal", "error", err)
	}
	return failure
}

// update removes the signal, or notes a failure to send it, unless another
// process has removed or replaced it meanwhile.
func (o Outbox) update(s Signal, failure error) error {
	return o.locked(func() error {
		stored, err := statefile.Read[Signal](o.file(s))
		switch {
		case errors.Is(err, fs.ErrNotExist), err == nil && stored.Serial != s.Serial:
			return nil
		case err != nil:
			return err
		case failure == nil:
			return atomicfile.Remove(o.file(s))
		}
		stored.Attempts, stored.LastError = stored.Attempts+1, failure.Error()
		return statefile.Write(o.file(s), stored)
	})
}
