// Package reload puts files in force again once a change to them has settled.
package reload

import (
	"context"
	"encoding/hex"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/util/sleep"
)

const (
	lookEvery = 250 * time.Millisecond
	// settlingLooks is how often a change must be seen again before it counts. The first half
	// of a file is often a sound file too, and only time tells that its writer has finished.
	settlingLooks = 4

	versionBytes = 6
)

// Version is the start of a digest, in hexadecimal.
func Version(digest []byte) string { return hex.EncodeToString(digest[:versionBytes]) }

// A Source is a file or a folder. One goroutine uses it at a time.
type Source interface {
	// Look reports whether anything differs from the look before.
	Look() (changed bool)
	// Decode takes what the last look saw.
	Decode() (Edition, error)
}

// An Edition is sound content.
type Edition struct {
	Version string
	// Size is the number of its Items.
	Size    int
	Enforce func()
}

// Names are what the log calls a source, such as the "policy" "file" of "policies".
type Names struct{ Topic, Kind, Items string }

// A Status tells which version is in force.
type Status struct {
	Path     string
	Version  string
	LoadedAt time.Time
	// Fault is why the source, as it is now, is not in force.
	Fault error
}

// A Watcher keeps the latest sound edition of a source in force.
type Watcher struct {
	path   string
	source Source
	names  Names
	log    *slog.Logger
	status atomic.Pointer[Status]

	looksLeft int // until what was seen is acted on; 0 once it has been
}

// Open puts the source in force, or fails with its fault.
func Open(path string, source Source, names Names, log *slog.Logger) (*Watcher, error) {
	source.Look()
	edition, err := source.Decode()
	if err != nil {
		return nil, err
	}
	w := &Watcher{path: path, source: source, names: names, log: log}
	w.enforce(edition)
	return w, nil
}

// Status may be called from any goroutine.
func (w *Watcher) Status() Status { return *w.status.Load() }

// Run follows the source until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	// Not a ticker, whose ticks can come close together after a delay.
	for sleep.For(ctx, lookEvery) == nil {
		w.look()
	}
}

func (w *Watcher) look() {
	if w.source.Look() {
		w.looksLeft = settlingLooks
		return
	}
	if w.looksLeft == 1 {
		w.reload()
	}
	w.looksLeft = max(w.looksLeft-1, 0)
}

func (w *Watcher) reload() {
	status := w.Status()
	edition, err := w.source.Decode()
	switch {
	case err == nil && edition.Version != status.Version:
		w.enforce(edition)
		return
	case err == nil && status.Fault != nil:
		w.log.Info(w.title()+" is again the one in force", w.names.Kind, w.path, "version", status.Version)
	case err != nil && !SameFault(err, status.Fault):
		w.log.Error("cannot reload "+w.title()+", so the old "+w.names.Items+" stay in force", "error", err, "version", status.Version)
	}
	status.Fault = err
	w.status.Store(&status)
}

func (w *Watcher) enforce(edition Edition) {
	edition.Enforce()
	w.status.Store(&Status{Path: w.path, Version: edition.Version, LoadedAt: time.Now()})
	w.log.Info("loaded "+w.title(), w.names.Kind, w.path, "version", edition.Version, w.names.Items, edition.Size)
}

func (w *Watcher) title() string { return "the " + w.names.Topic + " " + w.names.Kind }

// SameFault is true of two errors that say the same, and of two that are nil.
func SameFault(a, b error) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return a.Error() == b.Error()
}
