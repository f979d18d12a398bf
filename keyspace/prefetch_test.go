package keyspace

import (
	"bytes"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cellserver/cellserver/internal/clock"
)

// Prefetch takes no lock, so it must bear whatever happens to a table meanwhile.
func TestPrefetchWhileTablesGrowShrinkAndGo(t *testing.T) {
	ks := New(1, new(clock.Clock))
	var keys []Key
	for i := 0; len(keys) < 5000; i++ {
		if key := ks.Key(fmt.Append(nil, i)); key.shard() == 0 {
			keys = append(keys, key)
		}
	}
	var done atomic.Bool
	var prefetching sync.WaitGroup
	defer prefetching.Wait()
	defer done.Store(true)
	prefetching.Go(func() {
		for tx := ks.NewTx(); !done.Load(); {
			tx.Prefetch(keys)
		}
	})

	tx := ks.NewTx()
	tx.Begin(AllShards)
	defer tx.Release()
	for round := range 12 {
		text := bytes.Repeat([]byte("x"), 1+round*30)
		for _, key := range keys {
			tx.SetString(key, text, NoExpiry)
		}
		for _, key := range keys[100:] {
			if !bytes.Equal(tx.Get(key).Text, text) || !tx.Delete(key) {
				t.Fatalf("round %d: %s was lost", round, key.name)
			}
		}
		if round%3 == 0 {
			tx.Flush()
		}
	}
}
