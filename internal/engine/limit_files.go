package engine

import (
	"fmt"
	"io"
	"slices"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/limit/domains"
	"github.com/cellserver/cellserver/internal/limit/policyfile"
	"github.com/cellserver/cellserver/internal/limit/reload"
)

// openLimitFiles puts the policy file and ratelimit's files in force, and returns the watchers of those that there are.
func (e *Engine) openLimitFiles() ([]*reload.Watcher, error) {
	if err := e.openPolicyFile(); err != nil {
		return nil, err
	}
	if err := e.openRatelimitFiles(); err != nil {
		return nil, err
	}
	watchers := []*reload.Watcher{e.policyFile.Load(), e.ratelimitFiles.Load()}
	return slices.DeleteFunc(watchers, func(w *reload.Watcher) bool { return w == nil }), nil
}

func statusOf(watcher *reload.Watcher) (status reload.Status, exists bool) {
	if watcher == nil {
		return reload.Status{}, false
	}
	return watcher.Status(), true
}

// CheckLimitFiles reads the policy file and ratelimit's files as Start would, and reports on those that are sound.
func CheckLimitFiles(settings *config.Settings, report io.Writer) error {
	var catalog limit.Catalog
	if path := settings.PolicyPath(); path != "" {
		file, err := policyfile.Load(path, &catalog.Calendars)
		if err != nil {
			return fmt.Errorf("policy-file: %w", err)
		}
		catalog.Replace(file.Policies)
		fmt.Fprintf(report, "ok: %d policies in %s, version %s\n", len(file.Policies), path, file.Version)
	}
	dir := settings.RatelimitPath()
	if dir == "" {
		return nil
	}
	set, err := domains.Load(dir, settings.MergeDomains, &catalog)
	if err != nil {
		return fmt.Errorf("ratelimit-config: %w", err)
	}
	for _, warning := range set.Warnings {
		fmt.Fprintln(report, "warning:", warning)
	}
	fmt.Fprintf(report, "ok: %d limits of %d domains in %s, version %s\n", set.LimitCount(), len(set.All()), dir, set.Version)
	return nil
}
