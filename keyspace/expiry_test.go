package keyspace

import (
	"fmt"
	"testing"
	"time"
)

func TestReclaimingLooksOnlyAtShardsWithSomethingDue(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		key := f.key("k")
		for f.DB = range f.ks.databases {
			f.SetString(key, nil, startMillis+int64(1+f.DB)*1000)
		}
		for _, want := range []int64{2000, 3000, 4000} {
			f.after(1001 * time.Millisecond)
			f.Release()
			f.reclaimRound(t.Context())
			f.reclaimRound(t.Context()) // drops the emptied table
			if due := f.ks.shards[key.shard()].tables.Due - startMillis; due != want {
				t.Errorf("the shard is next due at %d, not %d", due, want)
			}
		}
	})
}

func TestReclaimingRestsAsItGoes(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		const keys = 40_000
		for i := range keys {
			f.SetLimiter(f.key(fmt.Sprint(i)), f.Now()+1)
		}
		f.after(time.Second)
		f.Release()
		start := time.Now()
		f.reclaimRound(t.Context())
		if rests := int(time.Since(start) / restFor); f.ks.Used() != 0 || rests < keys/3000 {
			t.Errorf("%d bytes are left, after %d rests", f.ks.Used(), rests)
		}
	})
}

func TestTotalsNeedNoTransaction(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.SetString(f.key("k"), nil, NoExpiry)
		f.Release()
		if changes, _ := f.Totals(); changes != 1 || f.locked != 0 {
			t.Errorf("%d changes, with shards %b locked", changes, f.locked)
		}
	})
}
