package keyspace

import (
	"bytes"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/value"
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

// The look ahead reads other shards, so it must bear every kind of value there, and those that are locked elsewhere.
func TestPrefetchObjectsLeavesKeysAndLocksAsTheyWere(t *testing.T) {
	ks := New(1, new(clock.Clock))
	tx, other := ks.NewTx(), ks.NewTx()
	var keys []Key
	tx.Begin(AllShards)
	for i := range 200 {
		key, hash := ks.Key(fmt.Append(nil, i)), new(value.Hash)
		keys = append(keys, key)
		hash.Set([]byte("field"), bytes.Repeat([]byte("x"), i))
		switch i % 4 {
		case 0, 1:
			tx.SetObject(key, hash, NoExpiry)
			tx.Emit([]byte("HSET"))
		case 2:
			tx.SetString(key, bytes.Repeat([]byte("x"), 40*i), NoExpiry)
		}
	}
	tx.Release()

	held, done := make(chan struct{}), make(chan struct{})
	var holding sync.WaitGroup
	holding.Go(func() {
		other.Begin(0xffff &^ keys[0].Shard())
		close(held)
		<-done
		other.Release()
	})
	<-held
	tx.Begin(keys[0].Shard())
	tx.Hits, tx.Misses = 0, 0
	tx.Prefetch(keys)
	for range keys {
		tx.NextPrefetched()
		tx.PrefetchObjects()
	}
	if tx.Hits+tx.Misses != 0 || tx.locked != keys[0].Shard() {
		t.Errorf("%d hits and %d misses, and shards %b are held", tx.Hits, tx.Misses, tx.locked)
	}
	tx.Release()
	close(done)
	holding.Wait()
	tx.Begin(AllShards) // which a lock that was left behind would stop
	tx.Release()
}
