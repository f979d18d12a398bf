package domains

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/limit/reload"
)

const promised = 2 * time.Second

// A watched folder is followed on synctest's clock.
type watched struct {
	*reload.Watcher
	t       *testing.T
	catalog *limit.Catalog
	inForce atomic.Pointer[Set]
	logged  strings.Builder
}

func watch(t *testing.T, dir string) *watched {
	w := &watched{t: t, catalog: newCatalog(t)}
	var err error
	w.Watcher, err = Open(dir, false, w.catalog, &w.inForce, slog.New(slog.NewTextHandler(&w.logged, nil)))
	check(t, err)
	go w.Run(t.Context())
	return w
}

// expectAfter takes a part of the fault, or nothing for no fault.
func (w *watched) expectAfter(wait time.Duration, limits, fault string) {
	w.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	if got := outline(w.inForce.Load()); got != limits {
		w.t.Fatalf("in force: %q, want %q", got, limits)
	}
	if got := w.Status().Fault; (got == nil) != (fault == "") || !strings.Contains(fmt.Sprint(got), fault) {
		w.t.Fatalf("the fault is %v, want %q", got, fault)
	}
}

func TestFilesComeChangeAndGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		w := watch(t, dir)
		write(t, dir, "a.yaml", daily("a", 1))
		w.expectAfter(990*time.Millisecond, "", "")
		w.expectAfter(time.Second, "a/k: 1 per day", "")
		write(t, dir, "a.yaml", daily("a", 2))
		write(t, dir, "sub/b.yaml", "oops")
		w.expectAfter(promised, "a/k: 1 per day", "b.yaml:1: ")
		write(t, dir, "sub/b.yaml", daily("b", 3))
		w.expectAfter(promised, "a/k: 2 per day; b/k: 3 per day", "")
		check(t, os.Remove(filepath.Join(dir, "a.yaml")))
		w.expectAfter(promised, "b/k: 3 per day", "")
		check(t, os.RemoveAll(dir))
		w.expectAfter(promised, "b/k: 3 per day", dir)
		testkit.ExpectParts(t, w.logged.String(), "the folder has no files", "cannot reload the ratelimit folder, so the old limits stay in force")
	})
}

func TestAConfigMapIsSwappedIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		in := func(name string) string { return filepath.Join(dir, name) }
		publish := func(revision string, count int) {
			write(t, in(revision), "a.yaml", daily("a", count))
			write(t, in(revision), "sub/b.yaml", daily("b", count))
			check(t, os.Symlink(revision, in("..data_tmp")))
			check(t, os.Rename(in("..data_tmp"), in("..data")))
		}
		publish("..1", 1)
		check(t, os.Symlink("..data/a.yaml", in("a.yaml")))
		check(t, os.Symlink("..data/sub", in("sub")))
		w := watch(t, dir)
		publish("..2", 2)
		w.expectAfter(promised, "a/k: 2 per day; b/k: 2 per day", "")
	})
}

func TestCountsStayWithTheirPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		write(t, dir, "d.yaml", daily("d", 1))
		w := watch(t, dir)
		w.inForce.Load().Domain("d").Limits[0].Counts.Allowed.Add(5)
		w.inForce.Load().Domain("d").OwnLimits.Allowed.Add(7)
		write(t, dir, "c.yaml", daily("c", 1))
		write(t, dir, "d.yaml", head+"- {key: j, rate_limit: {unit: day}}\n- {key: k, rate_limit: {unit: hour}}")
		w.expectAfter(promised, "c/k: 1 per day; d/j: 0 per day; d/k: 0 per hour", "")
		var got []int64
		for _, domain := range w.inForce.Load().All() {
			for _, l := range domain.Limits {
				got = append(got, l.Counts.Allowed.Load())
			}
			got = append(got, domain.OwnLimits.Allowed.Load())
		}
		if fmt.Sprint(got) != "[0 0 0 5 7]" {
			t.Errorf("got %v", got)
		}
	})
}

func TestPoliciesMayComeLaterAndGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		write(t, dir, "d.yaml", daily("d", 1))
		w := watch(t, dir)
		write(t, dir, "d.yaml", head+"- {key: k, rate_limit: {policy: new}}")
		w.expectAfter(time.Minute, "d/k: 1 per day", "there is no policy 'new'")
		w.catalog.Replace([]*limit.Policy{policy(t, "new", "FIXED 1 1s")})
		w.expectAfter(promised, "d/k: policy new", "")
		w.catalog.Replace(nil)
		w.expectAfter(promised, "d/k: policy new", "there is no policy 'new'")
		w.catalog.Replace([]*limit.Policy{policy(t, "new", "FIXED 2 1s")})
		w.expectAfter(promised, "d/k: policy new", "")
	})
}

func TestALargeFolderIsSeldomReadUnlessItLooksChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		path := filepath.Join(dir, "d.yaml")
		write(t, dir, "large.yaml", "domain: large\n"+strings.Repeat("\n", 12*bytesPerLook))
		write(t, dir, "d.yaml", daily("d", 1))
		w := watch(t, dir)
		info, err := os.Stat(path)
		check(t, err)
		write(t, dir, "d.yaml", daily("d", 2))
		check(t, os.Chtimes(path, info.ModTime(), info.ModTime())) // so only the content tells
		w.expectAfter(promised, "d/k: 1 per day", "")
		w.expectAfter(3*time.Second, "d/k: 2 per day", "")
		write(t, dir, "d.yaml", daily("d", 30))
		w.expectAfter(promised, "d/k: 30 per day", "")
	})
}
