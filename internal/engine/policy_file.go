package engine

import (
	"fmt"

	"github.com/cellserver/cellserver/internal/limit/policyfile"
	"github.com/cellserver/cellserver/internal/limit/watch"
)

// openPolicyFile puts the file's policies in force, if the settings name one.
func (e *Engine) openPolicyFile() error {
	path := e.host.Settings.Load().PolicyPath()
	if path == "" {
		return nil
	}
	watcher, err := policyfile.Open(path, e.Policies(), e.host.Log)
	if err != nil {
		return fmt.Errorf("policy-file: %w", err)
	}
	e.policyFile.Store(watcher)
	return nil
}

// PolicyFile tells which version of the policy file is in force, if there is one.
func (e *Engine) PolicyFile() (status watch.Status, exists bool) {
	watcher := e.policyFile.Load()
	if watcher == nil {
		return watch.Status{}, false
	}
	return watcher.Status(), true
}
