package clients_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestNode(t *testing.T) {
	runEach(t, needNodeProject(t), "*.test.js", "node")
}

func TestPHP(t *testing.T) {
	need(t, "php", "php/libraries.php")
	runEach(t, copyOf(t, "php"), "*_test.php", "php")
}

func TestRuby(t *testing.T) {
	need(t, "ruby", "-e", `%w[minitest redis sidekiq].each { |library| require library }`)
	runEach(t, copyOf(t, "ruby"), "*_test.rb", "ruby")
}

// need skips the test, or in CI fails it, unless a command that loads what it needs succeeds.
func need(t *testing.T, program string, args ...string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	switch {
	case err == nil:
	case os.Getenv("CI") == "true":
		t.Fatalf("%s: %v\n%s", program, err, output)
	default:
		t.Skipf("%s: %v\n%s", program, err, output)
	}
}

// copyOf keeps what is installed out of the source tree, and shows Go's test cache that the result depends on these files.
func copyOf(t *testing.T, folder string) string {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(folder)))
	return dir
}

// runEach runs each file that matches against a server of its own, whose URL is the only argument.
func runEach(t *testing.T, dir, pattern, program string) {
	files, err := filepath.Glob(filepath.Join(dir, pattern))
	if len(files) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	for _, file := range files {
		name := filepath.Base(file)
		t.Run(name, func(t *testing.T) {
			run(t, dir, program, name, "redis://"+runFrozen(t, "--test-clock", "yes").Addr())
		})
	}
}

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, t.Output(), t.Output()
	cmd.WaitDelay = patience // for a child that keeps the output open
	check(t, cmd.Run())
}
