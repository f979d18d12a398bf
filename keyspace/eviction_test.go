package keyspace

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/config"
)

// overfill makes so many keys, and sets a bound that leaves room for a tenth of them.
func (f *fixture) overfill(keys int) (bound int64) {
	f.BeginExclusive()
	f.SetSink(nil)
	for i := range keys {
		f.SetString(f.key(fmt.Sprint("key", i)), nil, NoExpiry)
	}
	f.Release()
	bound = f.ks.Used() / 10
	f.ks.SetBounds(config.Memory{MaxMemory: bound, Policy: "allkeys-lru", Samples: 5})
	return bound
}

func TestARequestEvictsAFewKeysAndAsMuchAsItWrites(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.overfill(20_000)
		if admitted := f.MakeRoom(); !admitted || f.ks.Evicted() != evictionsPerBatch {
			t.Errorf("admitted is %v, after %d evictions", admitted, f.ks.Evicted())
		}
		if f.MakeRoom(); f.ks.Evicted() != evictionsPerBatch {
			t.Error("the next request of the batch evicts as well")
		}
		before := f.ks.Used()
		f.Begin(AllShards)
		f.SetString(f.key("long"), make([]byte, 1000), NoExpiry)
		f.Commit()
		f.RepayRoom()
		if repaid := before - f.ks.Used(); repaid < 0 || repaid > 1100 {
			t.Errorf("the write has freed %d bytes", repaid)
		}
	})
}

func TestEvictionGoesOnInSmallStepsWithoutRequests(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		bound := f.overfill(20_000)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go f.ks.Reclaim(ctx)
		time.Sleep(reclaimEvery)
		synctest.Wait()
		for steps := 0; f.ks.Used() > bound; steps++ {
			before := f.ks.Evicted()
			f.MakeRoom() // leaves the work to the evictor
			f.Release()
			time.Sleep(restFor)
			synctest.Wait()
			if step := f.ks.Evicted() - before; step == 0 || step > evictionsPerBatch {
				t.Fatalf("step %d evicts %d keys", steps, step)
			}
		}
	})
}

func TestKeysAreSampledEvenlyOverTheDatabases(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		for db, keys := range []int{0, 9000, 0, 3000} {
			for i := range keys {
				f.DB = db
				f.SetString(f.key(fmt.Sprint(i)), nil, NoExpiry)
			}
		}
		var drawn [4]int
		for i := range 4000 {
			db, _, _ := f.sample(uint8(i%shardCount), false)
			drawn[db]++
		}
		if drawn[1]+drawn[3] != 4000 || drawn[3] < 750 || drawn[3] > 1250 {
			t.Errorf("got %v", drawn)
		}
		f.DB = 1
		f.Flush()
		for i := range uint8(shardCount) {
			if db, _, rec := f.sample(i, false); db != 3 || !rec.Found() {
				t.Fatalf("after a flush, shard %d gives database %d", i, db)
			}
		}
	})
}
