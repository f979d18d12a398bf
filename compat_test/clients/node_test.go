package clients_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// TestNode runs each file of node/ against a server of its own.
func TestNode(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	// Installing into a copy keeps node_modules out of the source tree, and shows
	// Go's test cache that the result depends on these files.
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("node")))
	run(t, dir, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline")

	files, err := filepath.Glob("node/*.test.js")
	if len(files) == 0 {
		t.Fatalf("no tests in node/: %v", err)
	}
	for _, file := range files {
		name := filepath.Base(file)
		t.Run(name, func(t *testing.T) {
			run(t, dir, "node", name, "redis://"+runFrozen(t, "--test-clock", "yes").Addr())
		})
	}
}

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, t.Output(), t.Output()
	check(t, cmd.Run())
}
