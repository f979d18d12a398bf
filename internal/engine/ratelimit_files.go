package engine

import (
	"fmt"

	"github.com/cellserver/cellserver/internal/limit/domains"
	"github.com/cellserver/cellserver/internal/limit/reload"
)

// openRatelimitFiles puts them in force, if the settings name their folder. They may name policies.
func (e *Engine) openRatelimitFiles() error {
	settings := e.host.Settings.Load()
	dir := settings.RatelimitPath()
	if dir == "" {
		return nil
	}
	watcher, err := domains.Open(dir, settings.MergeDomains, e.Policies(), &e.domains, e.host.Log)
	if err != nil {
		return fmt.Errorf("ratelimit-config: %w", err)
	}
	e.ratelimitFiles.Store(watcher)
	return nil
}

// Domains returns the files of ratelimit-config that are in force, or nil without that setting.
func (e *Engine) Domains() *domains.Set { return e.domains.Load() }

// RatelimitFiles tells which version of them is in force, if there are any.
func (e *Engine) RatelimitFiles() (status reload.Status, exists bool) {
	return statusOf(e.ratelimitFiles.Load())
}
