package engine

import (
	"log/slog"
	"time"

	"github.com/cellserver/cellserver/internal/script"
)

const (
	// loadTimeout is how long the body of a client's library may run, as in Redis.
	loadTimeout = 500 * time.Millisecond
	// A library that was accepted once must load again, also on a machine that is slow or under load.
	reloadTimeout = time.Minute
)

// Functions returns the libraries. Only an Exclusive request may change them.
func (e *Engine) Functions() *script.Registry { return e.scripts.functions }

// BusyFunction describes the function that has run for too long, or is nil. The error is for a busy script that is no function.
func (e *Engine) BusyFunction() (*script.Running, error) { return e.scripts.runner.BusyFunction() }

// LibraryLoading says how the body of the request's library is to run.
func (c *Call) LibraryLoading() script.Loading {
	e := c.Engine
	if c.source == fromLog || c.source == fromPrimary {
		return e.reloading()
	}
	return script.Loading{Timeout: loadTimeout, MaxMemory: e.scripts.maxMemory(c.Settings()), Log: e.host.Log}
}

// reloading is for a library from a file or a primary, which a low setting must not lose.
func (e *Engine) reloading() script.Loading {
	most := max(e.scripts.maxMemory(e.host.Settings.Load()), e.scripts.available())
	return script.Loading{Timeout: reloadTimeout, MaxMemory: most, Log: e.host.Log}
}

// storedLibraries are the libraries as snapshots see them.
type storedLibraries struct {
	*script.Registry
	engine *Engine
}

func (s storedLibraries) Add(source string) error {
	_, err := s.Load(source, false, s.engine.reloading())
	return err
}

func (s storedLibraries) NewRehearsal() func(source string) error {
	scratch, how := script.NewRegistry(new(script.Runner)), s.engine.reloading()
	how.Log = slog.New(slog.DiscardHandler)
	return func(source string) error {
		_, err := scratch.Load(source, false, how)
		return err
	}
}
