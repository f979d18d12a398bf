package keyspace

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/table"
)

const (
	reclaimEvery = 100 * time.Millisecond
	// A round reads this many live records of each table, and keptPerRemoved
	// more for each key it removes: little while few keys expire, all the way
	// through when many do.
	keptPerRound   = 4096
	keptPerRemoved = 8
)

// Reclaim removes expired keys that nobody reads, and evicts what requests have
// left over the bound, until ctx ends.
func (ks *Keyspace) Reclaim(ctx context.Context) {
	var evictor sync.WaitGroup
	defer evictor.Wait()
	evictor.Go(func() { ks.evictInBackground(ctx) })
	tx := ks.NewTx()
	for ticks := time.Tick(reclaimEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			tx.MakeRoom() // the last write may have crossed the bound, or the bound been lowered
			tx.reclaimRound(ctx)
		}
	}
}

func (tx *Tx) reclaimRound(ctx context.Context) {
	defer tx.Release()
	work := pacer{tx: tx}
	for index := range uint8(shardCount) {
		tx.Begin(1 << index)
		tables := &tx.shard(index).tables
		if tables.Due < tx.horizon {
			tables.Due = math.MaxInt64
			for tx.DB = range tx.ks.databases {
				tx.reclaimTable(ctx, index, &work)
				if t := tx.table(index); t != nil {
					tables.Due = min(tables.Due, t.Due())
				}
			}
		}
		tx.Commit()
	}
}

// reclaimTable needs the shard's lock, and gives it up after each page.
func (tx *Tx) reclaimTable(ctx context.Context, index uint8, work *pacer) {
	for budget, passEnded := keptPerRound, false; budget > 0 && !passEnded && ctx.Err() == nil; {
		var kept, removed int
		kept, removed, passEnded = tx.sweep(index)
		budget += removed*keptPerRemoved - kept
		if kept+removed > 0 {
			tx.Release()
			work.did(kept + removed*removalCost)
			tx.Begin(1 << index)
		}
	}
}

// ReclaimAll reads the clock again and removes every expired key now, for when
// a test has moved the clock. It needs an exclusive transaction.
func (tx *Tx) ReclaimAll() {
	tx.readClock()
	current := tx.DB
	for index := range uint8(shardCount) {
		for tx.DB = range tx.ks.databases {
			// The first pass may start half way, and a removal can move an
			// expired record onto a page already swept.
			for pass, found := 0, false; pass < 2 || found; pass++ {
				found = false
				for passEnded := false; !passEnded; {
					var removed int
					_, removed, passEnded = tx.sweep(index)
					found = found || removed > 0
				}
			}
		}
	}
	tx.DB = current
}

func (tx *Tx) sweep(index uint8) (kept, removed int, passEnded bool) {
	s := tx.shard(index)
	t := tx.table(index)
	if t == nil {
		return 0, 0, true
	}
	if t.Len() == 0 {
		tx.tableSlot(tx.DB, index).Store(nil)
		t.Drop()
		return 0, 0, true
	}
	if tx.keepsKeys() {
		return 0, 0, true
	}
	return t.Sweep(tx.horizon, func(rec table.Record) bool {
		goes := !tx.isForeign(t.Key(rec))
		if goes {
			tx.noteExpired(s, t.Key(rec))
		}
		return goes
	})
}

// SetPaused stops or resumes expiry and eviction. Meanwhile an expired key is hidden but stays, and
// no transaction may write, except this Tx's up to its Release. It needs an exclusive transaction.
func (tx *Tx) SetPaused(paused bool) {
	tx.pausing = tx.pausing || !tx.ks.paused
	tx.ks.paused = paused
}

// keepsKeys is true while no key may expire or be evicted.
func (tx *Tx) keepsKeys() bool { return tx.ks.following || tx.ks.paused && !tx.pausing }

func (tx *Tx) noteExpired(s *shard, name []byte) {
	s.expired++
	tx.emitKey("DEL", name)
	tx.noteChangeBy(nil, s, name)
	tx.Notify(event.Expired, "expired", Key{name: name})
}
