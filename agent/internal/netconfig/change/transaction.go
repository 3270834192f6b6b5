package change

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	securejoin "github.com/cyphar/filepath-securejoin"

	"github.com/ingot/ingot/agent/internal/atomicfile"
	"github.com/ingot/ingot/agent/internal/netconfig/provider"
	"github.com/ingot/ingot/internal/host/filelock"
)

// Options say where and how a Transaction acts.
type Options struct {
	Root string
	// Activate restarts devices; without it only files change.
	Activate bool
	// SetUpCards, if set, is called between stopping devices and starting them.
	SetUpCards func(ctx context.Context, from, to provider.Files) error
}

// Transaction is a series of plans that are kept or undone together.
type Transaction struct {
	Options
	lock        *os.File
	journal     journal
	journalPath string
}

// Begin takes the host's lock and rolls back what a crashed run left half done.
func Begin(ctx context.Context, options Options) (*Transaction, error) {
	dir, err := securejoin.SecureJoin(options.Root, stateDir)
	if err != nil {
		return nil, err
	}
	if err := atomicfile.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	lock, err := filelock.TryOpen(filepath.Join(dir, "lock"))
	if errors.Is(err, filelock.ErrBusy) {
		return nil, errors.New("another os-net-config is running; try again when it has ended")
	} else if err != nil {
		return nil, err
	}
	t := &Transaction{Options: options, lock: lock, journalPath: filepath.Join(dir, journalName)}
	if t.journal, err = readJournal(t.journalPath); err == nil && len(t.journal.Steps) > 0 {
		slog.Warn("an earlier run did not finish; rolling it back")
		err = t.Rollback(ctx)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// Close gives up the lock.
func (t *Transaction) Close() { _ = t.lock.Close() }

// Apply stops the changed units, writes the files and starts the units.
func (t *Transaction) Apply(ctx context.Context, plan Plan) error {
	undo := stepOf(plan)
	if len(undo.Files) == 0 {
		return nil
	}
	if !t.Activate {
		undo.Restarts, undo.Renames = nil, nil
	}
	starting := plan.units(plan.New, undo.Restarts)
	if len(starting) > 0 {
		if _, err := exec.LookPath(starting[0].Up[0]); err != nil {
			return fmt.Errorf("provider %s is not installed: %w", plan.Provider.Name(), err)
		}
	}
	if t.Activate && t.journal.Kernel == nil {
		var err error
		if t.journal.Kernel, err = saveKernel(ctx, plan); err != nil {
			return fmt.Errorf("recording the network's state: %w", err)
		}
	}
	t.journal.Steps = append(t.journal.Steps, undo)
	if err := t.journal.write(t.journalPath); err != nil {
		return err
	}
	if err := t.swap(ctx, plan, undo.Restarts); err != nil {
		return err
	}
	for _, unit := range starting {
		if err := Run(ctx, unit.Up...); err != nil {
			return err
		}
	}
	return nil
}

// swap stops the named units and puts the new files in place.
func (t *Transaction) swap(ctx context.Context, plan Plan, names []string) error {
	for _, unit := range slices.Backward(plan.units(plan.Old, names)) {
		Try(ctx, unit.Down...)
	}
	// A device that no file described keeps its addresses until told otherwise.
	for _, name := range plan.links(names) {
		if linkExists(name) {
			Try(ctx, "ip", "address", "flush", "dev", name, "scope", "global")
		}
	}
	err := t.writeFiles(plan)
	if err == nil && t.Activate && t.SetUpCards != nil {
		err = t.SetUpCards(ctx, plan.Old, plan.New)
	}
	if err != nil || len(names) == 0 {
		return err
	}
	for _, rename := range plan.Renames {
		if !linkExists(rename.From) {
			continue
		}
		Try(ctx, "ip", "link", "set", "dev", rename.From, "down")
		if err := Run(ctx, "ip", "link", "set", "dev", rename.From, "name", rename.To); err != nil {
			return err
		}
	}
	if _, ok := plan.Provider.(provider.NetworkManager); ok {
		Try(ctx, "nmcli", "connection", "reload")
	}
	return nil
}

// links names the kernel devices behind the named units.
func (p Plan) links(names []string) []string {
	var links []string
	for _, unit := range slices.Concat(p.units(p.Old, names), p.units(p.New, names)) {
		links = append(links, unit.Link)
	}
	for _, rename := range p.Renames {
		links = append(links, rename.From, rename.To)
	}
	slices.Sort(links)
	return slices.Compact(links)
}

func linkExists(name string) bool {
	_, err := net.InterfaceByName(name)
	return err == nil
}

func (t *Transaction) writeFiles(plan Plan) error {
	for _, path := range plan.Paths() {
		// A link stays a link, and cannot lead out of the root.
		target, err := securejoin.SecureJoin(t.Root, path)
		if err != nil {
			return err
		}
		file, keep := plan.New[path]
		if !keep {
			slog.Info("removing " + target)
			if err := atomicfile.Remove(target); err != nil {
				return err
			}
			continue
		}
		slog.Info("writing " + target)
		if err := atomicfile.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := atomicfile.Write(target, file.Data, file.Mode); err != nil {
			return err
		}
	}
	return nil
}

// Commit keeps the changes.
func (t *Transaction) Commit() error {
	if err := atomicfile.Remove(t.journalPath); err != nil {
		return err
	}
	t.journal = journal{}
	return nil
}

// Rollback restores the files and the state from before the first plan, even
// if ctx has ended. If a file cannot be restored, the journal stays for the next run.
func (t *Transaction) Rollback(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	kernel := t.journal.Kernel
	live := t.Activate && kernel != nil
	if t.journal.BootID != bootID() {
		kernel = nil
	}
	var touched []string
	var errs []error
	for _, s := range slices.Backward(t.journal.Steps) {
		if !live {
			s.Restarts = nil
		}
		links, err := t.undo(ctx, s, kernel)
		touched, errs = append(touched, links...), append(errs, err)
	}
	if live && kernel != nil {
		restoreKernel(ctx, kernel, touched)
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("rolling back: %w", err)
	}
	return t.Commit()
}

func (t *Transaction) undo(ctx context.Context, s step, kernel *kernelState) (touched []string, err error) {
	plan, err := s.reverse(t.Root)
	if err != nil {
		return nil, err
	}
	err = t.swap(ctx, plan, s.Restarts)
	for _, unit := range plan.units(plan.New, s.Restarts) {
		if kernel != nil && kernel.wasDown(unit.Link) {
			continue
		}
		if err := Run(ctx, unit.Up...); err != nil {
			slog.Warn(err.Error())
		}
	}
	return plan.links(s.Restarts), err
}

// reverse plans the way from the files as they are now to those before the step.
func (s step) reverse(root string) (Plan, error) {
	service, err := provider.Named(s.Provider)
	if err != nil {
		return Plan{}, err
	}
	now, err := service.Read(root)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Provider: service, Old: now, New: maps.Clone(now)}
	for path, file := range s.Files {
		if delete(plan.New, path); file != nil {
			plan.New[path] = *file
		}
	}
	for _, rename := range s.Renames {
		plan.Renames = append(plan.Renames, Rename{From: rename.To, To: rename.From})
	}
	return plan, nil
}
