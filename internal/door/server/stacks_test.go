package server

import (
	"runtime"
	"sync"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func (all *stacks) count() int {
	all.lock.Lock()
	defer all.lock.Unlock()
	return len(all.live)
}

func TestJobsThatBlockEachGetAStackWhichGoesWhenItIsNotNeeded(t *testing.T) {
	const jobs = 50
	all := new(stacks)
	defer all.close()
	var begun, ended sync.WaitGroup
	begun.Add(jobs)
	for i := range jobs {
		ended.Go(func() {
			got := all.run(func() bool {
				begun.Done()
				begun.Wait()
				return i%2 == 0
			})
			if got != (i%2 == 0) {
				t.Errorf("job %d got another's result", i)
			}
		})
	}
	ended.Wait()
	testkit.WaitUntil(t, "the spare stacks have gone", func() bool {
		runtime.GC()
		return all.count() == 0
	})
	if !all.run(func() bool { return true }) {
		t.Error("a later job did not run")
	}
}
