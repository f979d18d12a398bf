// Package test tries the files in deploy. It is a module of its own, since it is slow and needs many programs.
package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// patience allows for a loaded machine, and for several of Sentinel's elections that end in a tie.
const patience = 90 * time.Second

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run returns the output of a command that must succeed.
func run(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return output
}

func buildCellserver(t *testing.T) string {
	binary := filepath.Join(t.TempDir(), "cellserver")
	run(t, exec.Command("go", "build", "-C", "../..", "-pgo=off", "-o", binary, "./cmd/cellserver"))
	return binary
}

// decodeFile reads YAML, and so JSON too.
func decodeFile(t *testing.T, path string, into any) {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	check(t, yaml.Unmarshal(text, into))
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

// eventually repeats an attempt until it succeeds.
func eventually(t *testing.T, attempt func() error) {
	t.Helper()
	testkit.EventuallyWithin(t, patience, 400*time.Millisecond, attempt)
}

// together runs subtests that mostly wait, however few processors there are.
func together(t *testing.T, subtests map[string]func(*testing.T)) {
	var all sync.WaitGroup
	for name, subtest := range subtests {
		all.Go(func() { t.Run(name, subtest) })
	}
	all.Wait()
}

func withOutput(err error, output []byte) error {
	if err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}
