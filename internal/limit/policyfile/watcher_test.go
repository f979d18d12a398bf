package policyfile

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/limit/watch"
)

const (
	promised       = 2 * time.Second
	onePlan        = "policies: {solo: {rules: {r: FIXED 1 1s}}}\n"
	onePlanOutline = "solo(r=FIXED 1 1s)"
)

// A watched file is followed on synctest's clock.
type watched struct {
	*watch.Watcher
	path    string
	catalog *limit.Catalog
	t       *testing.T
	logged  *strings.Builder
}

func follow(t *testing.T, path string) watched {
	logged := new(strings.Builder)
	catalog := new(limit.Catalog)
	watcher, err := Open(path, catalog, slog.New(slog.NewTextHandler(logged, nil)))
	check(t, err)
	go watcher.Run(t.Context())
	return watched{watcher, path, catalog, t, logged}
}

func watchNew(t *testing.T, content string) watched {
	path := filepath.Join(t.TempDir(), "p.yaml")
	write(t, path, content)
	return follow(t, path)
}

// expectAfter takes the start of the fault after the path, or nothing for no fault.
func (w watched) expectAfter(wait time.Duration, policies, fault string) {
	w.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	if got := outline(w.catalog.All()); got != policies {
		w.t.Fatalf("in force: %q, want %q", got, policies)
	}
	got := w.Status().Fault
	if fault == "" && got != nil || fault != "" && !strings.HasPrefix(fmt.Sprint(got), w.path+fault) {
		w.t.Fatalf("the fault is %v, want %q", got, fault)
	}
}

func (w watched) expectLogged(part string, times int) {
	w.t.Helper()
	if got := strings.Count(w.logged.String(), part); got != times {
		w.t.Errorf("%q is logged %d times, want %d:\n%s", part, got, times, w.logged)
	}
}

func TestAChangeTakesEffect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watchNew(t, onePlan)
		first := w.Status()
		info, err := os.Stat(w.path)
		check(t, err)
		write(t, w.path, strings.Replace(onePlan, "1 1s", "2 1s", 1))
		check(t, os.Chtimes(w.path, info.ModTime(), info.ModTime())) // so only the content tells
		w.expectAfter(promised, "solo(r=FIXED 2 1s)", "")
		if second := w.Status(); second.Version == first.Version || !second.LoadedAt.After(first.LoadedAt) {
			t.Errorf("the status went from %v to %v", first, second)
		}
		w.expectAfter(time.Minute, "solo(r=FIXED 2 1s)", "")
		w.expectLogged("loaded the policy file", 2)
	})
}

func TestAConfigMapIsSwappedIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		in := func(name string) string { return filepath.Join(folder, name) }
		publish := func(revision, content string) {
			check(t, os.Mkdir(in(revision), 0o700))
			write(t, in(revision+"/p.yaml"), content)
			check(t, os.Symlink(revision, in("..data_tmp")))
			check(t, os.Rename(in("..data_tmp"), in("..data")))
		}
		publish("..1", onePlan)
		check(t, os.Symlink("..data/p.yaml", in("p.yaml")))
		w := follow(t, in("p.yaml"))
		publish("..2", twoPlans)
		check(t, os.RemoveAll(in("..1")))
		w.expectAfter(promised, twoPlansOutline, "")
	})
}

func TestAFileThatIsBeingWrittenIsLeftAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const stall = 990 * time.Millisecond
		w := watchNew(t, onePlan)
		check(t, os.Remove(w.path))
		w.expectAfter(stall, onePlanOutline, "")
		var written string
		for line := range strings.Lines(twoPlans) { // several of these beginnings are sound files
			write(t, w.path, written)
			w.expectAfter(stall, onePlanOutline, "")
			written += line
		}
		write(t, w.path, written)
		w.expectAfter(promised, twoPlansOutline, "")
		w.expectLogged("level=ERROR", 0)
	})
}

func TestALastingFaultKeepsThePoliciesAndIsLoggedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watchNew(t, onePlan)
		first := w.Status()
		write(t, w.path, twoPlans+"oops: 1\n")
		w.expectAfter(promised, onePlanOutline, `:10: unknown word "oops"`)
		w.expectAfter(time.Minute, onePlanOutline, ":10:")
		w.expectLogged("p.yaml:10: unknown word", 1)

		write(t, w.path, "")
		w.expectAfter(time.Minute, onePlanOutline, ":1: the file is empty")
		check(t, os.Remove(w.path))
		w.expectAfter(time.Minute, onePlanOutline, ": ")
		w.expectLogged("level=ERROR", 3)

		write(t, w.path, onePlan)
		w.expectAfter(promised, onePlanOutline, "")
		w.expectLogged("again the one in force", 1)
		if w.Status() != first {
			t.Errorf("the status went from %v to %v", first, w.Status())
		}

		write(t, w.path, "oops")
		w.expectAfter(promised, onePlanOutline, ":1:")
		write(t, w.path, twoPlans)
		w.expectAfter(promised, twoPlansOutline, "")
	})
}
