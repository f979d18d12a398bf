package keyspace

import (
	"sync"
	"testing"
	"time"
)

// beside runs do in another goroutine's transaction on some shards.
func (f *fixture) beside(shards Shards, do func()) *sync.WaitGroup {
	var done sync.WaitGroup
	begun := make(chan struct{})
	done.Go(func() {
		other := f.ks.NewTx()
		other.Begin(shards)
		defer other.Release()
		close(begun)
		do()
	})
	<-begun
	return &done
}

func TestTryExtendTakesFreeShardsOnEitherSide(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		for _, first := range []Shards{0, 0b010} {
			f.Commit()
			f.Begin(first)
			if !f.TryExtend(0b111) || f.locked != 0b111 {
				t.Errorf("from %b to %b", first, f.locked)
			}
		}
	})
}

func TestTryExtendNeitherWaitsOutOfOrderNorCommits(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.Commit()
		f.Begin(0b10)
		f.Emit([]byte("DEL"), []byte("k"))
		end := make(chan struct{})
		other := f.beside(0b01, func() { <-end })
		if f.TryExtend(0b01) || f.locked != 0b10 || len(f.effects) > 0 {
			t.Errorf("it holds %b, and has passed on %q", f.locked, f.effects)
		}
		close(end)
		other.Wait()
	})
}

func TestTryExtendRefusesAShardWithALaterTime(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.Commit()
		f.Begin(0b01)
		now := f.Now()
		time.Sleep(time.Second)
		f.beside(0b10, func() {}).Wait()
		if f.TryExtend(0b10) || f.Now() != now {
			t.Error("the shard was taken, or the time changed")
		}
		f.Commit()
		f.Begin(0b10)
		if f.Now() != now+int64(time.Second) {
			t.Error("the shard's time ran backwards")
		}
	})
}
