package keyspace

import (
	"context"
	"runtime/debug"
	"time"

	"github.com/cellserver/cellserver/keyspace/internal/table"
)

const (
	reclaimEvery = 100 * time.Millisecond
	// A round reads this many live records of each table, and keptPerRemoved
	// more for each key it removes: little while few keys expire, all the way
	// through when many do.
	keptPerRound   = 4096
	keptPerRemoved = 8
	// The reclaimer sleeps after this many removals, so that requests that
	// share its core are served meanwhile.
	removalsPerRest = 2048
	restFor         = 200 * time.Microsecond

	worthFreeing = 4 << 20
)

// Reclaim removes expired keys that nobody reads, until ctx ends. When the data
// has shrunk by half, it gives the memory back to the system.
func (ks *Keyspace) Reclaim(ctx context.Context) {
	tx := ks.NewTx()
	ticker := time.NewTicker(reclaimEvery)
	defer ticker.Stop()
	var peak int64
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			tx.MakeRoom() // maxmemory may have been lowered
			memory := tx.reclaimRound(ctx)
			peak = max(peak, memory)
			if memory < peak/2-worthFreeing {
				// An idle server allocates nothing, so no collection would come by itself.
				debug.FreeOSMemory()
				peak = memory
			}
		}
	}
}

// reclaimRound returns the memory that the tables hold afterwards.
func (tx *Tx) reclaimRound(ctx context.Context) (memory int64) {
	defer tx.Release()
	sinceRest := 0
	for index := range uint8(shardCount) {
		tx.Begin(1 << index)
		for tx.DB = range tx.ks.databases {
			for budget := keptPerRound; budget > 0 && ctx.Err() == nil; {
				kept, removed, passEnded := tx.sweep(index)
				budget += removed*keptPerRemoved - kept
				if kept+removed > 0 {
					tx.Release() // one page at a time
					sinceRest += removed
					if sinceRest >= removalsPerRest {
						sinceRest = 0
						time.Sleep(restFor)
					}
					tx.Begin(1 << index)
				}
				if passEnded {
					break
				}
			}
			if t := tx.table(index); t != nil {
				memory += t.Memory()
			}
		}
		tx.Commit()
	}
	return memory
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
	}
	if tx.ks.following {
		return 0, 0, true
	}
	return t.Sweep(tx.horizon, func(rec table.Record) { tx.noteExpired(s, t.Key(rec)) })
}

func (tx *Tx) noteExpired(s *shard, name []byte) {
	s.expired++
	tx.emitKey("DEL", name)
	tx.noteChangeBy(nil, s, name)
}
